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
