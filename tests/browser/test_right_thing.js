// Each view shows what its title and the filters say, and says so when it has nothing.
import assert from "node:assert/strict";
import {fieldprof, json, percent} from "./harness.js";
import {flameRow, GROWING, KNOWN, LEAKY, MIXED, SLOW, SYSROOT, threeRuns} from "./samples.js";

export async function theSummaryLeadsAndEachConclusionOpensItsEvidence(reader, page) {
	const input = threeRuns(), {conclusions} = json("summary", input[0]);
	await reader.open("report", input);
	assert.match(await reader.text("main > :first-child h2"), /^Summary/);
	await page.click("#all-conclusions");
	assert.deepEqual(await page.locator(".conclusions .headline").allTextContents(),
		conclusions.map(({headline}) => `${headline}.`));
	for (const [index, {kind, function: name, line}] of conclusions.entries()) {
		await page.click(`#conclusion-${index}`);
		const view = await page.getAttribute("main", "data-view");
		assert.equal(view, {error: "findings", leak: "findings", cpu: "source"}[kind] ?? "heap");
		if (view === "heap")
			assert.ok((await reader.text("main")).includes(name));
		else
			assert.equal(await reader.text(":is(details[open] .marked, .hottest) .line"), String(line));
		await page.goBack();
	}
}

export async function sourceIsThatOfTheChosenFunctionOrSaysThatThereIsNone(reader, page) {
	await reader.open("report", MIXED);
	await reader.show("source");
	await page.click("a:text-is('app.c')");
	for (const [name, title] of [["tlb_flush", "No source for tlb_flush"], ["draw", "draw, app.c:5"]]) {
		await reader.show("functions");
		await reader.follow(name);
		await reader.show("source");
		assert.equal(await reader.text("main h2"), title);
		if (name === "tlb_flush")
			assert.match(await reader.text(".fix"), /vmlinux/);
		assert.deepEqual(await page.locator(".hottest .line").allTextContents(), name === "draw" ? ["5"] : []);
	}
}

export async function theDetailIsAlwaysThatOfAListedFinding(reader, page) {
	const {findings} = json("findings", LEAKY), sought = findings.find(finding => finding.line === 41);
	await reader.open("report", LEAKY);
	await page.click(`#finding-${findings[1].fingerprint}`);
	assert.ok(page.url().includes(`finding=${findings[1].fingerprint}`));
	await page.fill("#search", "close_sensor");
	assert.equal((await reader.rows(page.locator("#finding-list"))).length, 1);
	assert.equal(await reader.text(".fingerprint"), sought.fingerprint);
	await reader.open("report", "many.xml");
	await page.selectOption("#threads", {index: 2});
	const ids = await page.locator("a.finding").evaluateAll(links => links.map(link => link.id));
	assert.equal(ids.length, 6);
	for (const id of ids.slice(0, 2)) {
		await page.click(`#${id}`);
		assert.equal(`finding-${await reader.text(".fingerprint")}`, id);
		await page.goBack();
	}
}

export async function aSearchIsLiteralFirstAndStaysInItsView(reader, page) {
	await reader.open("report", MIXED);
	await reader.show("flame");
	for (const [typed, samples] of [["[vdso]", 20], [" tlb_flush ", 40], ["[absent]", 0], ["^(draw|tlb)", 41]]) {
		await page.fill("#search", typed);
		assert.equal(await reader.text("#matched"), `${(samples / 10.4).toFixed(1)}% matched`);
	}
	await reader.show("functions");
	assert.equal(await page.inputValue("#search"), "");
	await reader.open("report", "many.xml");
	await reader.show("functions");
	const [[shownName]] = await reader.rows();
	assert.match(shownName, /<…>/);
	await page.fill("#search", `${shownName} `);
	assert.equal((await reader.rows())[0][0], shownName);
	assert.equal(await reader.text("#search-note"), "");
	await page.fill("#search", (await page.locator("a.function").first().getAttribute("title")).match(/<[^…]*>/)[0]);
	assert.match(await reader.text("#search-note"), /not shown/);
}

export async function lanesHeedTheRangeAndTheEventAndAreAsFullAsTheThreadIsBusy(reader, page) {
	const figures = () => page.locator(".lane-names small").allTextContents();
	const inkOf = lane => page.locator(".lane").nth(lane).evaluate(canvas =>
		canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.filter((value, i) => i % 4 === 3 && value)
			.length);
	await reader.open("report", MIXED);
	await reader.show("timeline");
	assert.deepEqual(await figures(), ["1.00 s · 100.0%", "40.0 ms · 4.0%"]);
	assert.ok(await inkOf(1) < 0.07 * await inkOf(0));
	await reader.chooseRange(0.2, 0.45);
	assert.deepEqual(await figures(), ["250 ms · 100.0%", "10.0 ms · 4.0%"]);
	await reader.open("report", "waits.db");
	await reader.show("timeline");
	await page.selectOption("#event", "off-cpu");
	assert.match((await figures()).join(), /^200 ms · 40\.\d%,0/);
}

export async function eachRunHasItsOwnEventsCaveatsAndDate(reader, page) {
	await reader.open("report", threeRuns());
	assert.match(await reader.text("#trust-scope"), /^Run 3 · perf on board/);
	await reader.show("heap");
	await reader.follow("cache_tile");
	assert.equal(await page.inputValue("#event"), "peak-heap");
	assert.match(await reader.text(".facts"), /Total1.00 MiB/);
	assert.match(await reader.text(".subtitle"), /^Run 1 · massif on board .* 2026-/);
	await reader.show("overview");
	assert.doesNotMatch(await reader.card("Can I believe").textContent(), /callers in/);
	await page.selectOption("#run", "3");
	assert.match(await reader.card("Can I believe").textContent(), /callers in/);
	assert.equal(await page.inputValue("#event"), "cycles");
	assert.equal(await reader.card("Worst findings").count(), 0);
}

export async function aViewThatOnlyOtherRunsFillLeadsBackToThem(reader, page) {
	await reader.open("report", threeRuns());
	await reader.show("heap");
	await page.selectOption("#snapshot", {index: 1});
	assert.match(await reader.card("Allocation sites").textContent(), /not to those of this snapshot/);
	await page.selectOption("#run", "1");
	await reader.show("findings");
	assert.equal(await page.locator("#tab-findings .badge").count(), 0);
	await page.click("#all-runs");
	assert.equal(await reader.text("#tab-findings .badge"), String(json("findings", threeRuns()).findings.length));
}

export async function withAllRunsChosenTheOtherRunsWarningsAreShownToo(reader, page) {
	fieldprof("import", SLOW.slice(0, 3), LEAKY[0], "-o", "unnamed-leaks.db");
	await reader.open("report", "unnamed-leaks.db");
	assert.match(await reader.text("#trust-scope"), /^Run 1 · perf/);
	assert.match(await reader.text("#other-caveats"), /no name, in .*leaky/);
	assert.equal(await reader.card("Can I believe").locator("header .badge").textContent(), "With reservations");
	await page.selectOption("#run", "1");
	assert.equal(await page.locator("#other-caveats").count(), 0);
}

export async function anAllocatorWithoutANameOpensWithItsBytes(reader, page) {
	await reader.open("report", GROWING[0]);
	await reader.show("heap");
	await reader.card("Allocation sites").locator("a.function").first().click();
	await page.waitForSelector("main[data-view=calls]");
	assert.match(await reader.text(".facts"), /\[leaky\+0x.*Total1.00 MiB/);
}

export async function aChangedFunctionLeadsToItsSideOfTheFlameGraph(reader, page) {
	await reader.open("diff", "old.tar", "new.tar", SYSROOT);
	await page.locator('a.function:text-is("draw")').first().click();
	await page.waitForSelector("main[data-view=flame]");
	const old = json("top", KNOWN), {total} = old.rows.find(row => row.function === "draw");
	assert.equal(await reader.text("#matched"), `${percent(total, old.rows.reduce((sum, row) => sum + row.self, 0))} matched`);
	await page.click("#old");
	assert.equal(await reader.text("#matched"), "Only in the old input");
}

export async function theHeapChartStepsZoomsAndNamesTheCallersOfAWrapper(reader, page) {
	const marks = () => page.locator("#heap-chart text[text-anchor=middle]").allTextContents();
	await reader.open("report", "massif.out");
	await reader.show("heap");
	assert.deepEqual((await page.locator(".legend").first().locator(".module").allTextContents()).slice(0, 3),
		["load_0", "load_1", "load_2"]);
	assert.match(await page.locator(".area").first().getAttribute("d"), /^M[^A-Z]+([HVh][\d.]+)+z$/);
	assert.equal((await marks())[0], "9.40 s");
	await page.click("#whole");
	assert.equal((await marks())[0], "0");
	await reader.drag("#heap-chart", 0.55, 0.8, 100);
	assert.match((await marks())[0], /^(5\.\d+|6\.00) s$/);
}

export async function whatWasNotMeasuredIsNotGreen(reader, page) {
	await reader.open("report", "many.xml");
	assert.equal(await reader.text(".tile:has-text('Leaked') strong"), "not checked");
	await reader.open("report", "hotspots.csv");
	assert.equal(await reader.text(".tile:has-text('Call stacks') strong"), "none");
	assert.equal(await page.locator(".tile.good").count(), 0);
}

export async function frameFiltersComeFromAnyFrameAndStayInTheLink(reader, page) {
	const selfCosts = async () => {
		await reader.show("functions");
		return (await reader.rows()).filter(row => row[3] !== "0").map(row => `${row[0]} ${row[3]}`);
	};
	await reader.open("report", KNOWN);
	await reader.show("flame");
	await page.mouse.click(...await reader.pointIn("#flame", 0.8, flameRow(2)));
	await page.click("#focus");
	assert.deepEqual(await selfCosts(), ["draw 300 ms", "parse 100 ms"]);
	await reader.follow("parse");
	await page.click("#hide");
	assert.match(await reader.text(".notice"), /filters hide this function/);
	await page.reload();
	assert.deepEqual(await selfCosts(), ["draw 400 ms"]);
	await page.click(".chip:has-text('Focus draw')");
	assert.deepEqual(await selfCosts(), ["walk 600 ms", "draw 400 ms"]);
	await reader.open("report", MIXED);
	await page.click("#own");
	assert.deepEqual(await selfCosts(), ["parse 980 ms", "draw 40.0 ms", "walk 20.0 ms"]);
}

export async function aDiffOpensWithItsVerdict(reader) {
	await reader.open("diff", "old.tar", "new.tar", KNOWN.slice(1));
	assert.match(await reader.text("#verdict"), /^Slower: .* rise is in parse \(app.c:3\)/);
}
