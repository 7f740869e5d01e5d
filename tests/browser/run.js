// node run.js [WORD]: runs the tests, or those with WORD in their names.
import assert from "node:assert/strict";
import {rmSync} from "node:fs";
import {launchChromium} from "./browser.js";
import {Reader, scratch, writeInputs} from "./harness.js";
import * as costTests from "./test_cost.js";
import * as diffTests from "./test_diff.js";
import * as growthTests from "./test_growth.js";
import * as memoryTests from "./test_memory.js";
import * as pageTests from "./test_page.js";
import * as vectorTests from "./test_vectors.js";

const tests = Object.entries({...costTests, ...diffTests, ...growthTests, ...memoryTests, ...pageTests, ...vectorTests})
	.filter(([name]) => name.includes(process.argv[2] ?? ""));
let failed = 0;

process.on("exit", () => rmSync(scratch, {recursive: true}));
writeInputs();
const browser = await launchChromium();
const context = await browser.newContext({viewport: {width: 1280, height: 900}, colorScheme: "light"});
for (const [name, test] of tests) {
	const reader = new Reader(await context.newPage());
	try {
		await test(reader, reader.page);
		assert.deepEqual(reader.troubles, []);
	} catch (error) {
		failed++;
		console.log(`FAILED ${name}\n${error.stack}\n${reader.troubles.join("\n")}`);
	}
	await reader.page.close();
}
await browser.close();
console.log(`${tests.length - failed} passed, ${failed} failed`);
process.exitCode = failed || !tests.length ? 1 : 0;
