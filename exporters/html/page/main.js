// The page's frame: the heading, the tabs, and drawing the chosen view.
import {darkPreference, isDark} from "./colours.js";
import {data, hasTimes} from "./data.js";
import {byId, el, fill, svg} from "./dom.js";
import {filterBar} from "./filter_bar.js";
import {chosen, go} from "./state.js";
import {hideTooltip} from "./tooltip.js";
import {bottomUp, topDown} from "./tree.js";
import {badge, stateLink} from "./widgets.js";
import {callsView} from "./view_calls.js";
import {comparisonViews} from "./view_comparison.js";
import {findingsBrowser, findingTiles} from "./view_findings.js";
import {flameView} from "./view_flame.js";
import {functionsView, treeView} from "./view_functions.js";
import {heapView} from "./view_heap.js";
import {overviewView} from "./view_overview.js";
import {sourceView} from "./view_source.js";
import {symbolsView} from "./view_symbols.js";
import {timelineView} from "./view_timeline.js";
import {watchView} from "./view_watch.js";
import {counted} from "./words.js";

/** @returns {(View | false | undefined)[]} */
function recordingViews() {
	const hasCost = data.events.length > 0, {findings, watch} = data;
	/** @param {string} id @param {string} title @param {View["render"]} render */
	const ofCost = (id, title, render) => hasCost && {id, title, render, isFiltered: true};
	return [
		{id: "overview", title: "Overview", render: overviewView, isFiltered: hasCost},
		findings && {id: "findings", title: "Findings", count: findings.all.length,
			render: () => [el("div", "tiles", findingTiles(findings)), findingsBrowser(findings.all)]},
		data.heaps.length > 0 && {id: "heap", title: "Heap", render: heapView},
		watch && {id: "watch", title: "Watch", count: watch.growing.length, render: () => watchView(watch)},
		ofCost("flame", "Flame graph", flameView),
		data.events.some(hasTimes) && ofCost("timeline", "Timeline", timelineView),
		ofCost("functions", "Functions", functionsView),
		ofCost("top-down", "Top down", () => treeView("From the roots down to their callees", topDown)),
		ofCost("bottom-up", "Bottom up", () => treeView("From self cost up to its callers", bottomUp)),
		ofCost("calls", "Callers & callees", callsView),
		ofCost("source", "Source", sourceView),
		{id: "symbols", title: "Symbols", render: symbolsView, isFiltered: hasCost},
	];
}

const views = /** @type {View[]} */ ((data.comparison ? comparisonViews(data.comparison) : recordingViews()).filter(Boolean));

function subtitle() {
	if (data.runs.length !== 1)
		return data.comparison ? "comparison" : counted(data.runs.length, "run");
	const [{tool, facts, release}] = data.runs;
	return [facts.board ? `${tool} on ${facts.board}` : tool, facts.arch, release, facts.time, facts.note && `“${facts.note}”`]
		.filter(Boolean).join(" · ");
}

/** @param {View} current */
function masthead(current) {
	const logo = svg("svg", {viewBox: "0 0 24 24", class: "logo", "aria-hidden": true},
		[[0, 24], [0, 16], [5, 8]].map(([x, width], row) => svg("rect", {x, y: 17 - row * 8, width, height: 6.5, rx: 2})));
	const isIncomplete = data.trust.caveats.some(({severity}) => severity === "incomplete");
	return el("header", "masthead",
		el("div", "heading", logo, el("span", "brand", "fieldprof"), el("h1", "", data.title),
			el("span", {class: "subtitle", title: subtitle()}, subtitle()),
			isIncomplete && badge("incomplete", "error"), data.filters.map(filter => badge(filter)),
			el("button", {id: "theme", onclick: () => go({theme: isDark() ? "light" : "dark"})}, isDark() ? "Light" : "Dark")),
		el("nav", {"aria-label": "Views"}, views.map(view =>
			stateLink({view: view.id}, {id: `tab-${view.id}`, "aria-current": view === current && "page"},
				view.title, view.count !== undefined && badge(String(view.count))))));
}

/** @type {View | undefined} */
let drawnView;

function drawPage() {
	const view = views.find(({id}) => id === chosen("view")) ?? views[0], focused = document.activeElement?.id;
	const top = view === drawnView ? scrollY : 0;
	const panes = [...document.querySelectorAll(".pane[id]")].map(({id, scrollTop}) => ({id, scrollTop}));
	drawnView = view;
	document.documentElement.dataset.theme = isDark() ? "dark" : "light";
	document.title = `${data.title} · ${view.title} · fieldprof`;
	// Focus leaves first, so that no handler runs in the middle of the change.
	/** @type {?HTMLElement} */ (document.activeElement)?.blur();
	hideTooltip();
	fill(byId("app"), [masthead(view), el("main", {"data-view": view.id},
		view.isFiltered && filterBar(view.id !== "timeline"), view.render())]);
	// Once the canvases have their heights.
	queueMicrotask(() => {
		scrollTo(0, top);
		for (const {id, scrollTop} of panes)
			document.getElementById(id)?.scrollTo(0, scrollTop);
		document.getElementById(focused ?? "")?.focus({preventScroll: true});
	});
}

/** @param {KeyboardEvent} event */
function onShortcut(event) {
	if (event.ctrlKey || event.metaKey || event.altKey || /** @type {Element} */ (event.target).matches("input, select"))
		return;
	const view = views[Number(event.key) - 1], search = document.getElementById("search");
	if (view) {
		go({view: view.id});
	} else if (event.key === "/" && search) {
		event.preventDefault();
		search.focus();
	}
}

addEventListener("popstate", drawPage);
addEventListener("keydown", onShortcut);
darkPreference.addEventListener("change", drawPage);
drawPage();
