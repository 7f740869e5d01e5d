// Measures the HTML report of a large recording. Needs the packages that `make test-browser` installs.
//     node tests/bench/report.js FIELDPROF INPUT [OPTION...]
import {execFileSync} from "node:child_process";
import {mkdtempSync, rmSync, statSync} from "node:fs";
import {tmpdir} from "node:os";
import {join} from "node:path";
import {pathToFileURL} from "node:url";
import {launchChromium} from "../browser/browser.js";

const ROUNDS = 3, MOST_MEGABYTES = 10, MOST_TO_OPEN = 2000, MOST_TO_ANSWER = 200;
const [program, ...input] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "fieldprof-bench-")), path = join(folder, "report.html");

/** Runs in the page: notes the time from each input to the frame that answers it. */
function installStopwatch() {
	const afterNextFrame = then => requestAnimationFrame(() => setTimeout(() => then(performance.now())));
	window.answered = new Promise(resolve => new MutationObserver((_, observer) => {
		if (document.querySelector("main")) {
			observer.disconnect();
			afterNextFrame(resolve);
		}
	}).observe(document, {childList: true, subtree: true}));
	for (const type of ["pointerup", "input"])
		addEventListener(type, ({timeStamp}) => {
			window.answered = new Promise(resolve => setTimeout(() => afterNextFrame(now => resolve(now - timeStamp))));
		}, true);
}

async function drag(page, from, until) {
	const {x, y, width} = await page.locator(".range-area").boundingBox();
	await page.mouse.move(x + width * from, y + 8);
	await page.mouse.down();
	await page.mouse.move(x + width * until, y + 8);
	await page.mouse.up();
}

const STEPS = {
	"filter the overview by time": page => drag(page, 0.05, 0.95),
	"show the flame graph": page => page.click("#tab-flame"),
	"zoom": page => page.click("#flame", {position: {x: 20, y: 55}}),
	"search": page => page.fill("#search", "alloc"),
	"invert": page => page.click("#inverted"),
	"zoom, inverted": page => page.click("#flame", {position: {x: 20, y: 33}}),
	"show the timeline": page => page.click("#tab-timeline"),
	"filter the timeline by time": page => drag(page, 0.1, 0.9),
	"pick a thread": page => page.click(".lane-names button"),
	...Object.fromEntries(["functions", "top-down", "bottom-up", "calls", "source"]
		.map(view => [`show ${view}`, page => page.click(`#tab-${view}`)])),
	"filter the source by time": page => drag(page, 0.2, 0.8),
};

function record(what, value, unit, limit, remark = "") {
	console.log(`${what.padEnd(30)}${value.toFixed(1).padStart(8)} ${unit}${remark}${value < limit ? "" : `  over ${limit}`}`);
	process.exitCode ||= Number(value >= limit);
}

process.on("exit", () => rmSync(folder, {recursive: true}));
execFileSync(program, ["report", ...input, "-o", path], {stdio: "inherit"});
record("size", statSync(path).size / 1e6, "MB", MOST_MEGABYTES);

const browser = await launchChromium(), times = {}, processorTimes = {};
for (let round = 0; round < ROUNDS; round++) {
	const page = await browser.newPage({viewport: {width: 1440, height: 900}});
	await page.addInitScript(installStopwatch);
	const devtools = await page.context().newCDPSession(page);
	await devtools.send("Performance.enable", {timeDomain: "threadTicks"});
	let used = 0;
	for (const [name, step] of [["open", () => page.goto(pathToFileURL(path).href)], ...Object.entries(STEPS)]) {
		await step(page);
		(times[name] ??= []).push(await page.evaluate(() => window.answered));
		const {metrics} = await devtools.send("Performance.getMetrics"), before = used;
		used = 1000 * metrics.find(metric => metric.name === "TaskDuration").value;
		(processorTimes[name] ??= []).push(used - before);
	}
	await page.close();
}
await browser.close();
const median = all => all.sort((a, b) => a - b)[ROUNDS >> 1];
// The first showing of a view has no limit: it also builds what later filters reuse.
const limitOf = name => name === "open" ? MOST_TO_OPEN : name.startsWith("show") ? Infinity : MOST_TO_ANSWER;
for (const name of Object.keys(times))
	record(name, median(times[name]), "ms", limitOf(name),
		` (${median(processorTimes[name]).toFixed(0)} ms of the page's processor time)`);
