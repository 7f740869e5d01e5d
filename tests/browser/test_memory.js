import assert from "node:assert/strict";
import {fieldprof, json, percent, withoutClone} from "./harness.js";
import {COST_VIEWS, GROWING, LEAKY, threeRuns} from "./samples.js";

export async function findingsHaveTheirStacksAndSource(reader, page) {
	await reader.open("report", LEAKY);
	assert.deepEqual(await reader.tour(), ["overview", "findings", "flame", ...COST_VIEWS]);
	await reader.show("findings");
	const {findings} = json("findings", LEAKY);
	assert.deepEqual((await reader.rows(page.locator("#finding-list"))).map(row => row.slice(0, 3)),
		findings.map(({level, kind, function: name, line}) => [level, `${kind} in ${withoutClone(name)}`, `leaky.c:${line}`]));
	assert.ok(fieldprof("findings", LEAKY).includes(`${await reader.text(".tile:has-text('Leaked') strong")} lost`));
	assert.match(await reader.text(".marked"), /defect: InvalidWrite/);
	for (const finding of findings) {
		await page.click(`#finding-${finding.fingerprint}`);
		await page.waitForSelector(`code:text-is("${finding.fingerprint}")`);
		assert.equal(await reader.text("details[open] .marked .line"), String(finding.line));
	}
}

export async function aClickOnASnapshotOpensItsTree(reader, page) {
	await reader.open("report", GROWING);
	assert.deepEqual(await reader.tour(), ["overview", "heap", "flame", ...COST_VIEWS]);
	await reader.show("heap");
	const {peak} = json("heap", GROWING);
	assert.equal(await page.inputValue("#snapshot"), String(peak));
	await page.mouse.click(...await reader.pointIn("#heap-chart", 0.3, 100));
	await page.keyboard.press("ArrowRight");
	const number = Number(await page.inputValue("#snapshot")), {tree} = json("heap", GROWING, "--snapshot", number);
	assert.ok(number > 1 && number < peak);
	assert.deepEqual((await reader.rows()).filter(([, , self]) => self).map(([share, , , name]) => [name, share]),
		tree.children.map(site => [site.function, percent(site.bytes, tree.bytes)]));
}

export async function anIndexShowsCpuAndMemoryTogether(reader) {
	await reader.open("report", threeRuns());
	assert.match(await reader.text(".tiles"), /cycles7.19 G.*Findings7.*Heap peak1.24 MiB/);
	assert.deepEqual(await reader.tour(), ["overview", "findings", "heap", "flame", "timeline", ...COST_VIEWS]);
}
