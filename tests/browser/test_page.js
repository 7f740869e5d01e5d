import assert from "node:assert/strict";
import {KNOWN} from "./samples.js";

export async function markupStaysText(reader, page) {
	await reader.open("report", "markup.db", "--source", ".", "--full-names");
	assert.ok((await reader.text(".subtitle")).includes("“</script><img src=x onerror=alert(1)>”"));
	await reader.tour(async view => {
		assert.equal(await page.locator("img").count(), 0, view);
		assert.ok((await reader.text("main")).includes("<img src=x"), view);
	});
}

export async function thePolicyRefusesOtherScriptsAndRequests(reader) {
	await reader.open("report", KNOWN);
	// The refusals go to the console, so this needs a tab that no one listens to.
	const page = await reader.page.context().newPage();
	await page.goto(reader.url);
	assert.deepEqual(await page.evaluate(async () => {
		document.head.append(Object.assign(document.createElement("script"), {textContent: "window.hasRun = true"}));
		return [Boolean(window.hasRun), await fetch("data:,text").then(() => true, () => false)];
	}), [false, false]);
	await page.close();
}

export async function theKeyboardAloneSuffices(reader, page) {
	const press = (...keys) => reader.press(...keys);
	await reader.open("report", KNOWN);
	await press("2", "/", "d", "r");
	assert.equal(await reader.text("#matched"), "40.0% matched");
	await press("Tab", "Tab", "Tab", "Tab", "ArrowDown", "ArrowDown", "ArrowRight", "Enter", "ArrowDown");
	assert.match(await reader.text("#tooltip"), /^parse.*Total 100 ms/);
	await press("Escape");
	assert.doesNotMatch(page.url(), /zoom/);
	await press("5");
	await page.focus(".tree tbody tr");
	await press("ArrowDown", "ArrowLeft", "ArrowDown", "ArrowRight");
	assert.deepEqual((await reader.rows()).map(row => row[3]), ["main", "walk", "draw", "parse"]);
}

export async function theThemeFollowsTheSystemUntilOneIsChosen(reader, page) {
	const scheme = () => page.evaluate(() => getComputedStyle(document.documentElement).colorScheme);
	await page.emulateMedia({colorScheme: "dark"});
	await reader.open("report", KNOWN);
	assert.equal(await scheme(), "dark");
	await page.click("#theme");
	await page.reload();
	await page.waitForSelector("main");
	assert.equal(await scheme(), "light");
	await page.emulateMedia({colorScheme: null});
}
// Firefox's protocol cannot stand in for the system's preference.
theThemeFollowsTheSystemUntilOneIsChosen.browsers = ["chromium"];

export async function anEmptySelectionOrADamagedFragmentBreaksNoView(reader, page) {
	await reader.open("report", KNOWN);
	for (const fragment of ["range=9e15_9e16", "view=x&event=x&threads=-1_x&fn=1e9&zoom=7_7&file=99&search=(&window=1_0",
		"run=7&focus=99_-1&hide=x&ignore=1.5&own=1&opened=-_-&line=x&finding=x"]) {
		await page.goto(`${reader.url}#${fragment}`);
		assert.equal((await reader.tour()).length, 9);
	}
}
