// Focus, places and choices survive a redraw, and every view fits a small screen and paper.
import assert from "node:assert/strict";
import {json} from "./harness.js";
import {flameRow, KNOWN, LEAKY, MIXED, SYSROOT, threeRuns} from "./samples.js";

export async function typingARangeKeepsTheFocus(reader, page) {
	await reader.open("report", MIXED);
	await page.focus("#from");
	await reader.press(..."0.2", "Tab", ..."0.5", "Tab");
	await reader.settle();
	assert.equal(await page.getAttribute("main", "data-view"), "overview");
	assert.match(await reader.text("#selected"), / 312 samples/);
	assert.equal(await reader.focusedId(), "own");
	await page.fill("#until", "0.3");
	await page.click("#tab-functions");
	await page.waitForSelector("main[data-view=functions]");
	assert.match(await reader.text("#selected"), / 104 samples/);
}

export async function arrowKeysStepThroughThreadsAndEnterOnALinkKeepsTheFocus(reader, page) {
	await reader.open("report", MIXED);
	await reader.show("functions");
	await page.focus("#threads");
	await reader.press("ArrowDown", "ArrowDown");
	assert.match(await reader.text("#selected"), / 40 samples/);
	assert.equal(await reader.focusedId(), "threads");
	await page.focus("a.function");
	await reader.press("Enter");
	assert.equal(await page.getAttribute("main", "data-view"), "calls");
	assert.notEqual(await reader.focusedId(), "body");
}

export async function openedRowsComeBackAndAreInTheLink(reader, page) {
	const names = async () => (await reader.rows()).map(row => row[3]);
	await reader.open("report", KNOWN);
	await reader.show("top-down");
	await page.click("tr:has(a:text-is('draw')) .twisty");
	await page.click("tr:has(a:text-is('walk')) .twisty");
	await reader.follow("parse");
	await page.goBack();
	assert.deepEqual(await names(), ["main", "walk", "draw", "parse"]);
	await page.reload();
	await page.waitForSelector(".tree");
	assert.deepEqual(await names(), ["main", "walk", "draw", "parse"]);
}

export async function theChosenFindingIsInSightWhereverItIsInTheList(reader, page) {
	const {fingerprint} = json("findings", "many.xml").findings.at(-1);
	await reader.open("report", "many.xml");
	await page.goto(`${reader.url}#view=findings&finding=${fingerprint}`);
	await page.waitForSelector(`#finding-${fingerprint}[aria-current=true]`);
	const [row, pane] = await Promise.all([`#finding-${fingerprint}`, "#finding-list"].map(id => page.locator(id).boundingBox()));
	assert.ok(row.y >= pane.y && row.y + row.height <= pane.y + pane.height);
}

export async function findingsAreFoundByAnyFrameModuleOrFingerprintAndByTheirLists(reader, page) {
	const {findings} = json("findings", "many.xml");
	await reader.open("report", "many.xml");
	await reader.show("findings");
	for (const [typed, count] of [["caller_119", 1], ["lib2.so", 40], [findings[7].fingerprint, 1], ["", 120]]) {
		await page.fill("#search", typed);
		assert.equal(await reader.text("#finding-count"), `${count} of 120`);
	}
	await page.selectOption("#kind", "InvalidWrite");
	assert.equal(await reader.text("#finding-count"), "30 of 120");
	await reader.open("diff", "clean.xml", LEAKY);
	await page.goto(`${reader.url}#view=findings&status=fixed`);
	await page.waitForSelector("#finding-count:text-is('0 of 7')");
	await page.selectOption("#status", "new");
	await page.selectOption("#level", "error");
	assert.equal(await reader.text("#finding-count"),
		`${json("findings", LEAKY).findings.filter(({level}) => level === "error").length} of 7`);
}

export async function nextAndPreviousZoomToEvenTheThinnestMatch(reader, page) {
	await reader.open("report", MIXED);
	await reader.show("flame");
	await page.fill("#search", "parse");
	await page.click("#previous-match");
	assert.equal(await reader.text("#match-number"), "2 of 2");
	assert.match(await reader.hover("#flame", 0.5, flameRow(3)), /^parse[^]*Total 1.00 ms/);
	await page.click("#next-match");
	assert.match(await reader.hover("#flame", 0.5, flameRow(3)), /^parse[^]*Total 979 ms/);
}

export async function nothingIsCutOffOnASmallScreen(reader, page) {
	const cutOff = () => page.locator("nav a, td.wide > *, .badge, .tile strong").evaluateAll(all => all.filter(each => {
		const {right} = each.getBoundingClientRect(), holder = each.closest("td, .tile, nav, .card, header");
		return !each.closest(".listing, .tree") && (right > innerWidth || right > holder.getBoundingClientRect().right + 1);
	}).map(each => each.textContent));
	for (const command of [["report", threeRuns()], ["report", "many.xml"], ["diff", "old.tar", "new.tar", SYSROOT]]) {
		await reader.open(...command);
		for (const width of [700, 1024]) {
			await page.setViewportSize({width, height: 800});
			await reader.tour(async view => assert.deepEqual(await cutOff(), [], `${view} at ${width}`));
		}
	}
}

export async function paperHasEveryFindingAndIsLight(reader, page) {
	const announce = type => page.evaluate(name => dispatchEvent(new Event(name)), type);
	await reader.open("report", "many.xml");
	await page.goto(`${reader.url}#view=findings&theme=dark`);
	await page.waitForSelector("html[data-theme=dark]");
	await announce("beforeprint");
	assert.equal(await page.getAttribute("html", "data-theme"), "light");
	assert.deepEqual([await page.locator("a.finding").count(), await page.locator(".fingerprint").count()], [120, 120]);
	await announce("afterprint");
	assert.equal(await page.locator(".fingerprint").count(), 1);
}

export async function thePrintedSheetsHoldEveryFindingWithItsLineMarked(reader, page) {
	await reader.open("report", LEAKY);
	await reader.show("findings");
	const text = await reader.printedText();
	for (const {fingerprint, line} of json("findings", LEAKY).findings)
		assert.match(text, new RegExp(`${fingerprint}[^]*▶\\s*${line}\\b`));
	assert.equal(await page.locator(".fingerprint").count(), 1);
}
thePrintedSheetsHoldEveryFindingWithItsLineMarked.browsers = ["chromium"];
