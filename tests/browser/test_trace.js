import assert from "node:assert/strict";
import {inTree, json} from "./harness.js";

const LATE = inTree("samples/late.tar.gz");

const trackNames = page => page.locator(".track-names div").allTextContents();

/** The pixels from the canvas's top to the middle of a track's first lane. */
async function laneOf(page, name) {
	const [track, canvas] = await Promise.all([`.track-names div:has-text("${name}")`, "#tracks"]
		.map(selector => page.locator(selector).first().boundingBox()));
	return track.y - canvas.y + 8;
}

const shownWidth = page => page.evaluate(() => location.hash.match(/shown=(\d+)_(\d+)/).slice(1).reduce((a, b) => b - a));

export async function aStallLeadsToItsTracksAndItsWaker(reader, page) {
	await reader.open("report", LATE);
	assert.deepEqual(await reader.tour(), ["overview", "stalls", "symbols"]);
	await reader.show("overview");
	await page.click("#conclusion-0");
	await page.waitForSelector("main[data-view=stalls]");
	const stall = json("stalls", LATE, "--thread", "control").stalls[0];
	assert.ok((await reader.text("#stall-list li")).includes(stall.explanation));
	assert.deepEqual((await trackNames(page)).slice(0, 5).map(name => name.replace(/ \(.*/, "")),
		["CPU 0", "CPU 1", "control", "logger", "mapper"]);
	assert.match(await reader.hover("#tracks", 0.7, await laneOf(page, "CPU 0")), /^mapper .* running for 32\.\d ms on CPU 0/);

	await page.mouse.click(...await reader.pointIn("#tracks", 0.7, await laneOf(page, "control")));
	await page.waitForSelector("#waker");
	assert.match(await reader.text("#picked"),
		new RegExp(`^control .* sleeping for ${(stall.duration / 1e6).toFixed(1)} ms.*woken by logger`));
	await page.click("#waker");
	await page.waitForSelector("#picked:has-text('running')");
	assert.match(await reader.text("#picked"), /^logger .* was running for 1\.\d+ ms on CPU 0/);
}

export async function theTracksZoomDownToAMicrosecond(reader, page) {
	await reader.open("report", LATE);
	await reader.show("stalls");
	await page.click("#whole-trace");
	const whole = await shownWidth(page);
	assert.equal(whole, json("threads", LATE).duration);
	await reader.drag("#tracks", 0.25, 0.75, 10);
	assert.ok(Math.abs(await shownWidth(page) / whole - 0.5) < 0.01);
	await page.focus("#tracks");
	await reader.press(...Array(20).fill("w"));
	assert.equal(await shownWidth(page), 1000);
	assert.match(await reader.text(".tracks .marks span"), /^0\.\d{7} s$/);
}

export async function aLongTraceKeepsItsDetailAroundTheStalls(reader, page) {
	await reader.open("report", "long.dat");
	await reader.show("stalls");
	assert.match(await reader.text(".notice"), /too long to show whole/);
	assert.equal(await reader.text("#stall-list a"), "control waited for a CPU for 25.0 ms in \"compute\"");
	assert.match(await reader.hover("#tracks", 0.5, await laneOf(page, "CPU 0")), /^can-rx 0 .* running for 25\.0 ms/);
	assert.match(await reader.hover("#tracks", 0.245, await laneOf(page, "control")), /^control .* running for 500 µs/);
}

export async function onPaperEachTrackStaysBesideItsName(reader, page) {
	await reader.open("report", LATE);
	await reader.show("stalls");
	await page.mouse.click(...await reader.pointIn("#tracks", 0.7, await laneOf(page, "control")));
	assert.match(await reader.printedText(), /woken by\s+logger/);
	await page.emulateMedia({media: "print"});
	const heights = await page.evaluate(() => {
		document.querySelector("main").style.width = "500px";
		return [document.getElementById("tracks").clientHeight,
			[...document.querySelectorAll(".track-names div")].reduce((sum, name) => sum + name.clientHeight, 0)];
	});
	await page.emulateMedia({media: null});
	assert.equal(heights[0], heights[1]);
}
onPaperEachTrackStaysBesideItsName.browsers = ["chromium"];
