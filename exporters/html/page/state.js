// What the reader has chosen. It lives in the URL's fragment, so links and the back button work.

/** @typedef {Record<string, string | number | boolean | null>} Changes null, false and "" remove a key */

/** @param {string} key */
export const chosen = key => new URLSearchParams(location.hash.slice(1)).get(key) ?? "";

/** @param {string} key */
export const chosenNumbers = key => chosen(key).split("_").filter(Boolean).map(Number).filter(Number.isFinite);

/** @param {string} key @returns {?Pair} */
export function chosenRange(key) {
	const [from, until] = chosenNumbers(key);
	return from < until ? [from, until] : null;
}

// These hold in every view. Any other key belongs to one view of one run, and goes when the reader leaves that.
const LASTING = new Set(["view", "theme", "run", "event", "threads", "cpus", "range", "own", "focus", "ignore", "hide",
	"folded", "fn"]);

/** What no longer makes sense once a key has changed. @type {Record<string, string[]>} */
const DEPENDENTS = {
	run: ["event", "threads", "cpus", "range"], event: ["zoom", "opened", "closed", "more"], fn: ["file", "line"], file: ["line"],
	inverted: ["zoom"], folded: ["zoom"], own: ["zoom"], hide: ["zoom"],
};

/** @param {Changes[string]} value */
const spelt = value => value === true ? "1" : value === null || value === false ? "" : String(value);

/** @param {Changes} changes */
export function linkTo(changes) {
	const state = new URLSearchParams(location.hash.slice(1));
	const changed = Object.keys(changes).filter(key => spelt(changes[key]) !== chosen(key));
	const leavesView = changed.includes("view") || changed.includes("run");
	for (const key of [...state.keys()])
		if ((leavesView && !LASTING.has(key)) || changed.some(other => DEPENDENTS[other]?.includes(key)))
			state.delete(key);
	for (const [key, value] of Object.entries(changes)) {
		if (spelt(value))
			state.set(key, spelt(value));
		else
			state.delete(key);
	}
	return `#${state}`;
}

/** Notes what the caller has already drawn. @param {Changes} changes */
export function remember(changes) {
	history.replaceState(history.state, "", linkTo(changes));
}

/** Going back then finds the reader's place again. @param {Changes} changes */
function addStep(changes) {
	history.replaceState({top: scrollY, focused: document.activeElement?.id}, "");
	history.pushState(null, "", linkTo(changes));
}

export const redraw = () => void dispatchEvent(new PopStateEvent("popstate"));

/** Adds a step to the history, and draws the page anew. @param {Changes} changes */
export function go(changes) {
	addStep(changes);
	redraw();
}

/** For a field that is being left: the key or the click that leaves it must reach its target before that is replaced.
 * @param {Changes} changes */
export function goOnceLeft(changes) {
	addStep(changes);
	if (isPointerDown)
		addEventListener("pointerup", () => setTimeout(redraw), {once: true});
	else
		setTimeout(redraw);
}

let isPointerDown = false, isOnPaper = false;
for (const type of ["pointerdown", "pointerup", "pointercancel"])
	addEventListener(type, () => isPointerDown = type === "pointerdown", true);

/** On paper, a view is drawn whole and light. */
export const isPrinting = () => isOnPaper;
for (const type of ["beforeprint", "afterprint"])
	addEventListener(type, () => {
		isOnPaper = type === "beforeprint";
		redraw();
	});

/** @param {string} key @param {number} number */
export function toggleNumber(key, number) {
	const numbers = new Set(chosenNumbers(key));
	if (!numbers.delete(number))
		numbers.add(number);
	go({[key]: [...numbers].join("_")});
}

/** Clears all that narrows what a view shows. */
export const NO_FILTERS = {threads: null, cpus: null, range: null, own: null, focus: null, ignore: null, hide: null, folded: null};
