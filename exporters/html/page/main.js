// The page's frame: the heading, the tabs, and drawing the chosen view.
import {darkPreference, isDark} from "./colours.js";
import {data, hasTimes} from "./data.js";
import {byId, el, fill, svg} from "./dom.js";
import {filterBar} from "./filter_bar.js";
import {chosenRun, runsTitle, runTitle} from "./runs.js";
import {chosen, go} from "./state.js";
import {summaryCard} from "./summary.js";
import {hideTooltip} from "./tooltip.js";
import {bottomUp, topDown} from "./tree.js";
import {badge, dropDown, stateLink} from "./widgets.js";
import {callsEvidence, callsView} from "./view_calls.js";
import {comparisonViews} from "./view_comparison.js";
import {crashesEvidence, crashesView, shownCrashGroups} from "./view_crashes.js";
import {findingsEvidence, findingsView, shownFindings} from "./view_findings.js";
import {flameView} from "./view_flame.js";
import {functionsView, treeView} from "./view_functions.js";
import {heapEvidence, heapView} from "./view_heap.js";
import {overviewEvidence, overviewView} from "./view_overview.js";
import {sourceEvidence, sourceView} from "./view_source.js";
import {shownStallCount, stallEvidence, stallsView} from "./view_stalls.js";
import {symbolsView} from "./view_symbols.js";
import {timelineView} from "./view_timeline.js";
import {watchView} from "./view_watch.js";

/** The chosen run may be of a tool that looks for no crashes, so its tab shows no zero. @param {number} count */
const countInRun = count => count || !chosenRun() ? count : undefined;

/** @returns {(View | false | undefined)[]} */
function recordingViews() {
	const hasCost = data.events.length > 0, {crashes, findings, watch, trace} = data;
	/** @param {string} id @param {string} title @param {View["render"]} render @param {View["evidence"]} [evidence] */
	const ofCost = (id, title, render, evidence) => hasCost && {id, title, render, evidence, isFiltered: true};
	return [
		{id: "overview", title: "Overview", lead: () => [summaryCard(views)], render: overviewView, evidence: overviewEvidence,
			isFiltered: hasCost},
		crashes && {id: "crashes", title: "Crashes", count: () => countInRun(shownCrashGroups(crashes).length),
			render: () => crashesView(crashes), evidence: crashesEvidence},
		findings && {id: "findings", title: "Findings", count: () => shownFindings()?.all.length, render: findingsView,
			evidence: findingsEvidence},
		data.heaps.length > 0 && {id: "heap", title: "Heap", render: heapView, evidence: heapEvidence},
		watch && {id: "watch", title: "Watch", count: () => watch.growing.length, render: () => watchView(watch),
			evidence: ({kind, site}) => kind === "growth" && !site && {}},
		trace && {id: "stalls", title: "Stalls", count: () => shownStallCount(trace), render: () => stallsView(trace),
			evidence: conclusion => stallEvidence(trace, conclusion)},
		ofCost("flame", "Flame graph", flameView),
		data.events.some(hasTimes) && ofCost("timeline", "Timeline", timelineView),
		ofCost("functions", "Functions", functionsView),
		ofCost("top-down", "Top down", () => treeView("From the roots down to their callees", topDown)),
		ofCost("bottom-up", "Bottom up", () => treeView("From self cost up to its callers", bottomUp),
			({event, site}) => Boolean(event && !site) && {event}),
		ofCost("calls", "Callers & callees", callsView, conclusion => !sourceEvidence(conclusion) && callsEvidence(conclusion)),
		ofCost("source", "Source", sourceView, sourceEvidence),
		{id: "symbols", title: "Symbols", render: symbolsView, isFiltered: hasCost},
	];
}

/** @type {View[]} */
const views = /** @type {View[]} */ ((data.comparison ? comparisonViews(data.comparison) : recordingViews()).filter(Boolean));

function subtitle() {
	const run = chosenRun(), runs = run ? [run] : data.runs, note = runs.length === 1 && runs[0].facts.note;
	return data.comparison ? "comparison" : runsTitle(runs) + (note ? ` · “${note}”` : "");
}

function runSwitcher() {
	/** @type {[string, string][]} */
	const options = data.runs.map(run => [String(run.id), runTitle(run)]);
	return options.length > 1 &&
		dropDown("run", "Run", [["", `All ${options.length} runs`], ...options], String(chosenRun()?.id ?? ""));
}

/** @param {number | undefined} count */
const countBadge = count => count !== undefined && badge(String(count));

/** @param {View} current */
function masthead(current) {
	const logo = svg("svg", {viewBox: "0 0 24 24", class: "logo", "aria-hidden": true},
		[[0, 24], [0, 16], [5, 8]].map(([x, width], row) => svg("rect", {x, y: 17 - row * 8, width, height: 6.5, rx: 2})));
	const isIncomplete = data.trust.caveats.some(({severity}) => severity === "incomplete");
	return el("header", "masthead",
		el("div", "heading", logo, el("span", "brand", "fieldprof"), el("h1", "", data.title),
			el("span", {class: "subtitle", title: subtitle()}, subtitle()),
			isIncomplete && badge("incomplete", "error"), data.filters.map(filter => badge(filter)), runSwitcher(),
			el("button", {id: "theme", onclick: () => go({theme: isDark() ? "light" : "dark"})}, isDark() ? "Light" : "Dark")),
		el("nav", {"aria-label": "Views"}, views.map(view =>
			stateLink({view: view.id}, {id: `tab-${view.id}`, "aria-current": view === current && "page"},
				view.title, countBadge(view.count?.())))));
}

/** @type {View | undefined} */
let drawnView;
const mainElement = el("main");

/** Focus stays where it is, or goes to what took its element's place, or else to the view's first heading.
 * @param {?Element} before @param {string | undefined} wantedId */
function restoreFocus(before, wantedId) {
	const wanted = document.getElementById(wantedId ?? "");
	if (!wanted && (!before || before.isConnected))
		return;
	const lookalike = () => [...mainElement.querySelectorAll(/** @type {"a"} */ (before?.localName))]
		.find(other => other.textContent === before?.textContent);
	(wanted ?? document.getElementById(before?.id ?? "") ?? lookalike() ?? mainElement.querySelector("h2"))
		?.focus({preventScroll: true});
}

/** @param {?{top: number, focused?: string}} place where the reader was, if this step of the history is revisited */
function drawPage(place = null) {
	const view = views.find(({id}) => id === chosen("view")) ?? views[0], focused = document.activeElement;
	const top = place?.top ?? (view === drawnView ? scrollY : 0);
	const panes = [...document.querySelectorAll(".pane[id]")].map(({id, scrollTop}) => ({id, scrollTop}));
	drawnView = view;
	document.documentElement.dataset.theme = isDark() ? "dark" : "light";
	document.title = `${data.title} · ${view.title} · fieldprof`;
	hideTooltip();
	mainElement.dataset.view = view.id;
	fill(mainElement, [...view.lead?.() ?? [], view.isFiltered && filterBar(view.id !== "timeline"), ...view.render()]);
	fill(byId("app"), [masthead(view), mainElement]);
	restoreFocus(focused, place?.focused);
	// Once the canvases have their heights.
	queueMicrotask(() => {
		scrollTo(0, top);
		for (const {id, scrollTop} of panes)
			document.getElementById(id)?.scrollTo(0, scrollTop);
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

history.scrollRestoration = "manual";
addEventListener("popstate", ({state}) => drawPage(state));
addEventListener("keydown", onShortcut);
darkPreference.addEventListener("change", () => drawPage());
drawPage();
