// Colours for what is drawn, in step with the style sheet's two themes.
import {cached, data} from "./data.js";
import {chosen, isPrinting} from "./state.js";

const HUES = [28, 205, 150, 275, 56, 340, 180, 95, 235, 5];

/** Text on any of these colours, in either theme. */
export const INK = "#141821";

export const darkPreference = matchMedia("(prefers-color-scheme: dark)");
export const isDark = () => !isPrinting() && (chosen("theme") ? chosen("theme") === "dark" : darkPreference.matches);

/** @param {string} name of a custom property */
export const themeColour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** @param {number} index @param {boolean} dark */
export function seriesColour(index, dark, shade = 0) {
	const hue = HUES[index % HUES.length] + 14 * Math.floor(index / HUES.length) + shade * 2;
	return dark ? `hsl(${hue} 70% ${62 + shade * 1.5}%)` : `hsl(${hue} 82% ${72 + shade * 1.5}%)`;
}

/** @param {boolean} dark */
export const neutralColour = dark => dark ? "#8590a5" : "#dfe3ea";

// The module with the most functions comes first, so a module keeps its colour under every filter.
const moduleRanks = cached((/** @type {Fn[]} */ functions) => {
	const counts = new Map();
	for (const {module} of functions.filter(({isCutMark}, fn) => fn && !isCutMark))
		counts.set(module, (counts.get(module) ?? 0) + 1);
	const isKernel = (/** @type {string} */ path) => Number(path.startsWith("[kernel"));
	const paths = [...counts.keys()];
	paths.sort((a, b) => isKernel(a) - isKernel(b) || counts.get(b) - counts.get(a));
	return new Map(paths.map((path, rank) => [path, rank]));
});

/** @param {string} path @param {boolean} dark */
export function moduleColour(path, dark, shade = 0) {
	const rank = moduleRanks(data.functions).get(path);
	return rank === undefined ? neutralColour(dark) : seriesColour(rank, dark, shade);
}

/** Red for growth and blue for shrinkage, the stronger the larger. @param {Pair} pair @param {boolean} dark */
export function changeColour([before, after], dark) {
	const strength = Math.abs(after - before) / Math.max(before, after, 1), hue = after > before ? 6 : 212;
	if (strength < 0.05)
		return neutralColour(dark);
	return dark ? `hsl(${hue} ${25 + 60 * strength}% 65%)` : `hsl(${hue} 85% ${90 - 26 * strength}%)`;
}
