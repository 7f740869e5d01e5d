import assert from "node:assert/strict";
import {inTree, json} from "./harness.js";

const CRASHES = [inTree("samples/crashes.tar.gz"), "--symbols", inTree("samples/rover-dbg"), "--source", inTree("samples/rover")];

export async function aConclusionLeadsToItsCrashAndItsSourceLine(reader, page) {
	await reader.open("report", CRASHES);
	assert.ok((await reader.tour()).includes("crashes"));
	await reader.show("overview");
	await page.click(".conclusions a:has-text('assertion')");
	await page.waitForSelector("main[data-view=crashes]");
	assert.deepEqual((await reader.rows(reader.card("Crashes, by bug"))).map(row => row.slice(1)),
		json("crashes", CRASHES).groups.map(({title, count}) => [title, `${count}×`]));
	assert.match(await reader.text("#finding-detail tr.marked"), /assert\(rpm <= TOP_SPEED\);/);
	assert.match(await reader.text("#finding-detail"), /Assertion `rpm <= TOP_SPEED' failed/);
}

export async function aDeadlockShowsEachThreadOfItsCycle(reader, page) {
	await reader.open("report", CRASHES);
	await reader.show("crashes");
	await page.click("#crash-list a:has-text('deadlock')");
	await page.waitForSelector("#finding-detail .headline:has-text('deadlock')");
	assert.deepEqual((await page.locator("#finding-detail tr.marked:visible code").allTextContents()).map(line => line.trim()),
		["pthread_mutex_lock(&log_lock);", "pthread_mutex_lock(&map_lock);"]);
	await page.click("summary:has-text('1 other thread')");
	assert.match(await page.locator(".other-threads").innerText(), /explore/);
}

export async function aComparisonListsNewAndGoneCrashes(reader) {
	await reader.open("diff", CRASHES, "--old-run", 1, "--old-run", 2, "--new-run", 3, "--new-run", 4);
	await reader.tour();
	const rows = await reader.rows(reader.card("Crashes, by bug"));
	assert.deepEqual(rows.map(([fate, title, counts]) => [fate, title.split(" ")[0], counts]),
		[["new", "deadlock", "0 → 1"], ["gone", "failed", "1 → 0"], ["remaining", "null", "1 → 1"]]);
}

export async function aChosenRunShowsItsOwnCrash(reader, page) {
	await reader.open("report", CRASHES);
	await reader.show("crashes");
	for (const run of ["1", "3"]) {
		const [{tid}] = json("crashes", CRASHES, "--run", run).crashes;
		await page.selectOption("#run", run);
		assert.match(await reader.text("#finding-detail"), new RegExp(`in thread ${tid} `));
		assert.equal(await reader.text("#tab-crashes .badge"), "1");
	}
	await reader.open("report", CRASHES.slice(0, 3));
	await reader.show("crashes");
	assert.match(await reader.text("#finding-detail"), /--source DIR/);
}
