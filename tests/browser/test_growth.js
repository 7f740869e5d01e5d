import assert from "node:assert/strict";
import {json} from "./harness.js";

export async function theGrowthTableStandsBesideTheHeapChart(reader, page) {
	await reader.open("report", "growing.heaptrack");
	await reader.tour();
	await reader.show("heap");
	const card = reader.card("Sites that keep growing");
	assert.deepEqual(await reader.rows(card), [["leakapp.c:30", "352 KiB an hour0 → 9.67 KiB"]]);
	const chart = await page.locator("#heap-chart").boundingBox();
	assert.ok((await card.boundingBox()).x >= chart.x + chart.width);
}

export async function aWatchShowsWhatGrowsAndEachProcess(reader, page) {
	await reader.open("report", "watch.log");
	assert.ok((await reader.tour()).includes("watch"));
	await reader.show("watch");
	assert.deepEqual(await page.locator(".growing > a").allTextContents(),
		json("summary", "watch.log").conclusions.map(({headline}) => `${headline}.`));
	assert.deepEqual(await page.locator(".gauges section:has(.badge) header").allTextContents(), ["Descriptors+20 an hour"]);
	assert.match(await reader.hover("section:has(.badge) .gauge-chart", 0.99, 60), /After 24 h\s+483 descriptors\s+480 sockets/);
	await page.click(".growing > a:has-text('memory')");
	await page.waitForSelector(".gauges header:has-text('Memory+500 KiB an hour')");
	assert.equal(await page.locator("main img").count(), 0);
}
