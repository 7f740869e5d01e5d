// node run.js [WORD]: runs the tests of every test_*.js, or those with WORD in their names, in each browser.
// BROWSERS=chromium chooses one.
import assert from "node:assert/strict";
import {readdirSync, rmSync} from "node:fs";
import {launchChromium, launchFirefox} from "./browser.js";
import {Reader, scratch, writeInputs} from "./harness.js";

const VIEWPORT = {width: 1280, height: 900};
const LAUNCHERS = {chromium: launchChromium, firefox: launchFirefox};

const files = readdirSync(new URL(".", import.meta.url)).filter(name => /^test_.*\.js$/.test(name));
const tests = (await Promise.all(files.map(name => import(`./${name}`)))).flatMap(Object.entries)
	.filter(([name]) => name.includes(process.argv[2] ?? ""));
let passed = 0, failed = 0;

async function runIn(browserName) {
	const browser = await LAUNCHERS[browserName]();
	// Firefox cannot emulate these, so none is asked for.
	const media = {colorScheme: null, reducedMotion: null, forcedColors: null, contrast: null};
	const context = await browser.newContext({viewport: VIEWPORT, ...media});
	// A new tab costs Firefox more than most tests do, so they share one.
	const reader = new Reader(await context.newPage(), browserName);
	for (const [name, test] of tests.filter(([, {browsers}]) => browsers?.includes(browserName) ?? true)) {
		try {
			await test(reader, reader.page);
			assert.deepEqual(reader.troubles, []);
			passed++;
		} catch (error) {
			failed++;
			console.log(`FAILED ${name} in ${browserName}\n${error.stack}\n${reader.troubles.join("\n")}`);
		}
		reader.troubles = [];
		await reader.page.setViewportSize(VIEWPORT);
	}
	await browser.close();
}

process.on("exit", () => rmSync(scratch, {recursive: true}));
writeInputs();
await Promise.all((process.env.BROWSERS?.split(" ") ?? Object.keys(LAUNCHERS)).map(runIn));
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed || !passed ? 1 : 0;
