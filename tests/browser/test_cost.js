import assert from "node:assert/strict";
import {json, percent, printedRows} from "./harness.js";
import {COST_VIEWS, flameRow, KNOWN, SLOW, SYSROOT} from "./samples.js";

const named = name => name && !name.startsWith("[");

async function assertSameAsTop(reader, ...input) {
	await reader.show("functions");
	const shown = (await reader.rows()).filter(([name]) => named(name));
	const {rows, weight, samples} = json("top", ...input, "--limit", 0);
	assert.ok(shown.length);
	assert.deepEqual(shown.map(([name, , self, , total]) => [name, self, total]).sort(),
		rows.filter(row => named(row.function))
			.map(row => [row.function, percent(row.self, weight), percent(row.total, weight)]).sort());
	assert.match(await reader.text("#selected"), new RegExp(` ${samples.toLocaleString("en-US")} samples`));
}

export async function everyViewOfPerfAgreesWithTheCommandLine(reader, page) {
	await reader.open("report", SLOW);
	const {trust, weight, lines} = json("annotate", SLOW);
	assert.equal(await reader.card("Can I believe").locator(".caveats li").count(), trust.caveats.length);
	assert.ok((await reader.text(".tiles")).includes(`Truncated stacks${percent(trust.cut_share, 1)}`));
	assert.deepEqual(await reader.tour(), ["overview", "flame", "timeline", ...COST_VIEWS]);
	const modules = await reader.rows();
	assert.deepEqual(modules.map(([name, self, total]) => [self, total, name]),
		printedRows("symbols", SLOW).map(row => row.slice(0, 3)));
	json("symbols", SLOW).modules.forEach((module, i) => assert.ok(modules[i][4].includes(module.build_id)));

	await assertSameAsTop(reader, SLOW);
	assert.ok(printedRows("top", SLOW)[0].includes((await reader.rows())[0][2]));
	await reader.show("source");
	assert.deepEqual((await reader.rows(page.locator(".pane"))).filter(([, total]) => total),
		lines.filter(line => line.total && line.file.endsWith("/app.c")).map(line =>
			[line.self ? percent(line.self, weight) : "", percent(line.total, weight), String(line.line),
				line.source.replaceAll("\t", "    ")]));
}

export async function aDraggedRangeAndAPickedThreadFilterAsTheOptionsDo(reader, page) {
	await reader.open("report", SLOW);
	await reader.show("timeline");
	await reader.drag(".range-area", 0.6, 0.2, 10);
	const time = ["--time", `${await page.inputValue("#from")}-${await page.inputValue("#until")}`];
	assert.match(time[1], /^2\.\d+-6\.\d+$/);
	await assertSameAsTop(reader, SLOW, time);
	await reader.show("timeline");
	await page.click("#window");
	const [, tid] = (await reader.text(".lane-names span")).match(/\((\d+)\)/);
	await page.click(".lane-names button");
	await page.reload();
	await assertSameAsTop(reader, SLOW, time, "--thread", tid);
	await page.click("#clear");
	await assertSameAsTop(reader, SLOW);
}

export async function timeOffTheCpuIsClippedToTheRangeAndMarkersHaveNames(reader, page) {
	await reader.open("report", "waits.db");
	await reader.show("timeline");
	assert.match(await reader.hover(".lane", 0.05, 46), /plan route\s+task, 50.0 ms/);
	await page.click("#by-cpu");
	await page.click(".lane-names button:has-text('CPU 1')");
	await assertSameAsTop(reader, "waits.db", "--cpu", 1);
	await page.click("#clear");
	await page.selectOption("#event", "off-cpu");
	await reader.chooseRange(0.08, 0.17);
	assert.deepEqual((await reader.rows())[0].slice(0, 4), ["walk", "app", "100.0%", "30.0 ms"]);
	await assertSameAsTop(reader, "waits.db", "--event", "off-cpu", "--time", "0.08-0.17");
}

export async function ittTasksNestInTheirLaneAndTheHeadingNamesATaskFilter(reader) {
	await reader.open("report", "tasks", "--task", "cycle", "--thread", "planner");
	assert.match(await reader.text(".heading"), /--task cycle/);
	assert.match(await reader.text("#selected"), / 50 samples/);
	await reader.show("timeline");
	assert.match(await reader.hover(".lane", 0.25, 31 + 3.5 * 16), /search\s+task, 5.00 ms/);
}

export async function theFlameGraphZoomsSearchesInvertsAndFolds(reader, page) {
	await reader.open("report", KNOWN);
	await reader.show("flame");
	assert.match(await reader.hover("#flame", 0.3, flameRow(3)), /^walk[^]*Total 500 ms \(50.0%\)/);
	await page.fill("#search", "walk|(");
	assert.match(await reader.text("#search-note"), /No match/);
	await page.fill("#search", "walk|parse");
	assert.equal(await reader.text("#search-note"), "As a regular expression");
	assert.equal(await reader.text("#matched"), "70.0% matched");
	await page.mouse.click(...await reader.pointIn("#flame", 0.8, flameRow(2)));
	assert.match(await reader.hover("#flame", 0.1, flameRow(3)), /^parse[^]*Total 100 ms/);
	await page.goBack();
	await page.click("#folded");
	assert.match(await reader.hover("#flame", 0.3, flameRow(3)), /^parse[^]*Total 500 ms/);
	await page.click("#inverted");
	assert.match(await reader.hover("#flame", 0.3, flameRow(1)), /^parse[^]*Total 600 ms/);
	assert.match(await reader.hover("#flame", 0.55, flameRow(2)), /^draw[^]*Total 100 ms/);
}

export async function treesOpenOnTheHotPathAndRecursionCountsOnce(reader, page) {
	const tree = async () => (await reader.rows()).map(([total, , , name]) => `${name} ${total}`);
	const neighbours = async title => (await reader.rows(reader.card(title))).map(([name, , share]) => `${name} ${share}`);
	await reader.open("report", KNOWN);
	await reader.show("top-down");
	assert.deepEqual(await tree(), ["main 100.0%", "walk 60.0%", "walk 50.0%", "parse 50.0%", "draw 40.0%"]);
	await reader.show("bottom-up");
	assert.deepEqual(await tree(),
		["parse 60.0%", "walk 50.0%", "walk 50.0%", "main 50.0%", "draw 10.0%", "draw 30.0%", "walk 10.0%"]);
	await page.click("a:text-is('walk')");
	await page.waitForSelector("[data-view=calls]");
	assert.deepEqual(await neighbours("Callers"), ["main 60.0%", "walk 50.0%"]);
	assert.deepEqual((await neighbours("Callees")).sort(), ["parse 50.0%", "walk 50.0%"]);
	await assertSameAsTop(reader, KNOWN);
}

export async function oprofileIsCalledFlatAndItsArcsGiveCallers(reader) {
	await reader.open("report", "oprofile_data", SYSROOT);
	assert.deepEqual(await reader.tour(), ["overview", "flame", ...COST_VIEWS]);
	await reader.show("flame");
	assert.match(await reader.text(".notice"), /This profile is flat/);
	await reader.show("functions");
	assert.deepEqual((await reader.rows()).map(row => [row[0], ...row.slice(2)]),
		[["parse", "75.0%", "6,000"], ["walk", "25.0%", "2,000"]]);
	await reader.follow("walk");
	assert.match(await reader.text(".facts"), /Totalnot measured/);
	assert.match(await reader.text(".notice"), /may skip the caller of a leaf/);
	assert.deepEqual(await reader.rows(reader.card("Callers")), [["main", "app", "100.0%", "8,000"]]);
	assert.deepEqual(await reader.rows(reader.card("Callees")), [["parse", "app", "75.0%", "6,000"]]);
}

export async function aToolsOwnNamesNeedNoFileAndHalvesGoUp(reader) {
	await reader.open("report", "hotspots.csv");
	assert.match(await reader.text("#selected"), /217 ms/);
	await reader.show("symbols");
	assert.match(await reader.text("main"), /app[^]*no file needed/);
}

export async function callgrindsCallsGiveTotals(reader) {
	await reader.open("report", "callgrind.out");
	await reader.tour();
	await reader.show("functions");
	assert.deepEqual((await reader.rows()).map(row => [row[3], row[5]]), [["30", "30"], ["17", "47"], ["8", "55"]]);
}
