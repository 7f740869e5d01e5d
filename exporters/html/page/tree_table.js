// A call tree as rows that open and close, with the hot path open from the start.
import {data} from "./data.js";
import {el, fill, styled} from "./dom.js";
import {chosen, remember} from "./state.js";
import {pathTo} from "./tree.js";
import {badge, emptyNote, functionLink, moduleLabel, shareBar} from "./widgets.js";
import {amountText, countText} from "./words.js";

const ROOTS_AT_ONCE = 40, CHILDREN_AT_ONCE = 10, MOST_CHILDREN = 2000;
const HOT_PATH_DEPTH = 60, LEAST_HOT_SHARE = 0.01;

/** @param {Branch} root */
function hotPath(root) {
	const path = new Set([root]), least = root.total * LEAST_HOT_SHARE;
	for (let at = root.children()[0]; at?.total >= least && path.size < HOT_PATH_DEPTH; at = at.children()[0])
		path.add(at);
	return path;
}

/** A set of branches that is kept in the link. @param {string} key */
function rememberedBranches(key) {
	const paths = new Set(chosen(key).split("-").filter(Boolean));
	return {
		has: (/** @type {Branch} */ branch) => paths.size > 0 && paths.has(pathTo(branch) || "0"),
		/** @param {Branch} branch @param {boolean} isMember */
		set(branch, isMember) {
			paths[isMember ? "add" : "delete"](pathTo(branch) || "0");
			remember({[key]: [...paths].join("-")});
		},
	};
}

/** @param {Branch} root @param {Unit} unit @param {Parameters<typeof functionLink>[1]} [where] the links lead */
export function treeTable(root, unit, where) {
	if (!root.total)
		return emptyNote("No cost passes the filters.");
	const hot = hotPath(root), body = el("tbody");
	const [opened, closed, lengthened] = ["opened", "closed", "more"].map(rememberedBranches);
	const isOpened = (/** @type {Branch} */ branch) => hot.has(branch) ? !closed.has(branch) : opened.has(branch);
	/** @type {Map<Branch, HTMLElement>} */
	let rows = new Map();

	/** @param {Branch} branch @param {boolean} isOpen */
	function setOpen(branch, isOpen) {
		(hot.has(branch) ? closed : opened).set(branch, hot.has(branch) !== isOpen);
		draw();
		rows.get(branch)?.focus();
	}

	/** @param {KeyboardEvent} event @param {Branch} branch */
	function onKey(event, branch) {
		const shown = [...rows.keys()], focusOn = (/** @type {?Branch} */ to) => to && rows.get(to)?.focus();
		const action = {
			ArrowDown: () => focusOn(shown[shown.indexOf(branch) + 1]),
			ArrowUp: () => focusOn(shown[shown.indexOf(branch) - 1]),
			ArrowRight: () => isOpened(branch) ? focusOn(branch.children()[0]) : setOpen(branch, true),
			ArrowLeft: () => isOpened(branch) && branch.children().length ? setOpen(branch, false) : focusOn(branch.parent),
			Enter: () => rows.get(branch)?.querySelector("a")?.click(),
		}[event.key];
		if (action && !event.altKey) {
			event.preventDefault();
			action();
		}
	}

	/** @param {number} depth @param {Child[]} content */
	const indented = (depth, ...content) => styled(el("td", "wide", content), {"padding-left": `${8 + depth * 14}px`});

	/** @param {Branch} branch @param {number} depth */
	function addRow(branch, depth) {
		const isOpen = isOpened(branch), link = functionLink(branch.fn, where);
		link.tabIndex = -1;
		rows.set(branch, body.appendChild(el("tr", {
			id: `row-${pathTo(branch)}`,
			class: hot.has(branch) ? "hot" : undefined, tabindex: rows.size ? -1 : 0, "aria-level": depth + 1,
			"aria-expanded": branch.children().length ? isOpen : undefined,
			onclick: event => event.target === link || setOpen(branch, !isOpen), onkeydown: event => onKey(event, branch),
		},
		el("td", "", shareBar(branch.total, root.total, "total")), el("td", "number", amountText(branch.total, unit)),
		el("td", "number", branch.self > 0 && amountText(branch.self, unit)),
		indented(depth, el("i", "twisty"), link, branch.isInlined && badge("inlined")),
		el("td", "", moduleLabel(data.functions[branch.fn].module)))));
		if (isOpen)
			addChildren(branch, depth + 1);
	}

	/** @param {Branch} parent @param {number} depth */
	function addChildren(parent, depth) {
		const limit = lengthened.has(parent) ? MOST_CHILDREN : depth ? CHILDREN_AT_ONCE : ROOTS_AT_ONCE;
		const left = parent.children().length - limit;
		for (const child of parent.children().slice(0, limit))
			addRow(child, depth);
		function onclick() {
			lengthened.set(parent, true);
			draw();
			rows.get(parent.children()[limit])?.focus();
		}
		if (left > 0)
			body.append(el("tr", "", el("td", {colspan: 3}),
				indented(depth, el("button", {onclick, disabled: lengthened.has(parent)}, `${countText(left)} more`))));
	}

	function draw() {
		rows = new Map();
		fill(body, []);
		addChildren(root, 0);
	}
	draw();
	const head = el("tr", "", el("th", "", "Total"), el("th"), el("th", "number", "Self"), el("th", "", "Function"),
		el("th", "", "Module"));
	return el("div", "scrolls", el("table", {class: "tree", role: "treegrid"}, el("thead", "", head), body));
}
