import assert from "node:assert/strict";
import {json, withoutClone} from "./harness.js";
import {flameRow, GROWING, LEAKY, SYSROOT} from "./samples.js";

export async function theDifferentialFlameGraphShowsBothSides(reader, page) {
	const command = ["diff", "old.tar", "new.tar", SYSROOT];
	async function tintAt(share, depth) {
		const [red, , blue] = await page.locator("#flame").evaluate((canvas, [x, y]) =>
			[...canvas.getContext("2d").getImageData(canvas.width * x, y, 1, 1).data], [share, flameRow(depth)]);
		return red > blue + 50 ? "red" : blue > red + 50 ? "blue" : "grey";
	}
	await reader.open(...command);
	assert.deepEqual(await reader.tour(), ["overview", "flame", "functions"]);
	const rows = await reader.rows();
	assert.deepEqual(rows.map(([name]) => name), json(...command).functions.map(row => row.function + (row.status ?? "")));
	assert.deepEqual(rows[0], ["parseslower", "+900 ms", "600 ms", "1.50 s", "+900 ms"]);
	await reader.show("flame");
	assert.match(await reader.hover("#flame", 0.5, flameRow(4)), /^parse\s+500 ms → 1.50 s \(\+200.0%\)/);
	assert.equal(await tintAt(0.5, 4), "red");
	await page.click("#old");
	assert.match(await reader.hover("#flame", 0.9, flameRow(2)), /^draw\s+400 ms → 0/);
	assert.equal(await tintAt(0.9, 2), "blue");
	await page.click("#inverted");
	assert.match(await reader.hover("#flame", 0.3, flameRow(1)), /^parse\s+600 ms → 1.50 s/);
}

export async function findingsAndHeapsAreCompared(reader, page) {
	const command = ["diff", "clean.xml", LEAKY];
	await reader.open(...command);
	assert.ok((await reader.tour()).includes("findings"));
	await reader.show("findings");
	assert.deepEqual((await reader.rows(page.locator("#finding-list"))).map(row => row.slice(0, 2)),
		json(...command).findings.map(finding => ["new", `${finding.kind} in ${withoutClone(finding.function)}`]));
	await reader.open("diff", GROWING[0], GROWING);
	assert.ok((await reader.tour()).includes("heap"));
	assert.deepEqual((await reader.rows()).find(([name]) => name === "cache_tile"), ["cache_tile", "0", "1.00 MiB", "1.00 MiB"]);
}

export async function whatOneSideDidNotCheckIsNotComparable(reader, page) {
	await reader.open("diff", LEAKY, "killed.xml");
	assert.match(await page.locator(".tiles").innerText(), /0 fixed, 0 grown, \d+ not comparable[^]*→ not measured/);
	await reader.show("findings");
	const statuses = (await reader.rows(page.locator("#finding-list"))).map(([status]) => status);
	assert.deepEqual([...new Set(statuses)], ["not comparable"]);
}
