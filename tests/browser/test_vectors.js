// The page's own code against the vectors that the C code is tested with.
import assert from "node:assert/strict";
import {readFileSync} from "node:fs";

const read = path => readFileSync(new URL(path, import.meta.url), "utf8");

export async function valuesAreWordedAsInTheSharedVectors() {
	const source = encodeURIComponent(read("../../exporters/html/page/words.js"));
	const {amountText, countText, shareText} = await import(`data:text/javascript,${source}`);
	const rows = read("../vectors/wording.tsv").split("\n").map(line => line.split("\t")).filter(row => row.length === 3);
	assert.ok(rows.length > 20);
	for (const [unit, value, text] of rows) {
		const format = {digits: countText, share: shareText}[unit] ?? (amount => amountText(amount, unit));
		assert.equal(format(Number(value)), text);
	}
}

export async function framesAreFilteredAsInTheSharedVectors() {
	const source = encodeURIComponent(read("../../exporters/html/page/frame_filter.js"));
	const {filterStacks} = await import(`data:text/javascript,${source}`);
	const rows = read("../vectors/frame_filters.tsv").split("\n").map(line => line.split("\t")).filter(row => row.length === 3);
	assert.ok(rows.length > 20);
	for (const [options, stack, expected] of rows) {
		const frames = stack.split(" "), ownOnly = options.includes("--own-code");
		const names = ["", ownOnly ? "[no own frame]" : "[hidden]", ...new Set(frames)];
		const has = (option, name) => `${options} `.includes(`--${option} ${name} `);
		const verdicts = names.map((name, fn) => ({
			isFocused: !options.includes("--focus") || has("focus", name), isIgnored: has("ignore", name), isCutMark: false, fn,
			isHidden: has("hide", name) || (ownOnly && ["qsort", "memmove"].includes(name)),
		}));
		const recorded = {
			count: frames.length + 1, parents: [0, ...frames.keys()], sites: [0, ...frames.map(name => names.indexOf(name))],
		};
		const made = filterStacks(recorded, verdicts, options.includes("--fold-recursion"), 1), shown = [];
		for (let node = made.shownOf[frames.length]; node; node = made.parents[node])
			shown.unshift(names[made.sites[node]]);
		assert.equal(made.isDropped[frames.length] ? "-" : shown.join(" "), expected, `${options} on ${stack}`);
	}
}
