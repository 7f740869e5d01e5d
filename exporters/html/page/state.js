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

/** @param {Changes} changes */
export function linkTo(changes) {
	const state = new URLSearchParams(location.hash.slice(1));
	for (const [key, value] of Object.entries(changes)) {
		if (value === null || value === false || value === "")
			state.delete(key);
		else
			state.set(key, value === true ? "1" : String(value));
	}
	return `#${state}`;
}

/** Notes what the caller has already drawn. @param {Changes} changes */
export function remember(changes) {
	history.replaceState(null, "", linkTo(changes));
}

/** Adds a step to the history, and draws the page anew. @param {Changes} changes */
export function go(changes) {
	history.pushState(null, "", linkTo(changes));
	dispatchEvent(new PopStateEvent("popstate"));
}

/** @param {string} key @param {number} number */
export function toggleNumber(key, number) {
	const numbers = new Set(chosenNumbers(key));
	if (!numbers.delete(number))
		numbers.add(number);
	go({[key]: [...numbers].join("_")});
}
