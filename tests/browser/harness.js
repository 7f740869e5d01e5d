// Running fieldprof, and reading its reports in the browser as a user does.
import assert from "node:assert/strict";
import {execFileSync} from "node:child_process";
import {mkdtempSync} from "node:fs";
import {tmpdir} from "node:os";
import {join} from "node:path";
import {fileURLToPath, pathToFileURL} from "node:url";

export const inTree = path => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const scratch = mkdtempSync(join(tmpdir(), "fieldprof-browser-"));

const FIELDPROF = process.env.FIELDPROF ?? inTree("build/fieldprof");
const inherited = Object.entries(process.env).filter(([name]) => !/^(XDG|FIELDPROF|DEBUGINFOD)_/.test(name));
const options = {cwd: scratch, env: {...Object.fromEntries(inherited), HOME: scratch}, encoding: "utf8", stdio: "pipe"};

export const fieldprof = (...words) => execFileSync(FIELDPROF, words.flat().map(String), options);
export const json = (...words) => JSON.parse(fieldprof(...words, "--format", "json"));

export function writeInputs() {
	execFileSync(process.env.PYTHON ?? "python3", [inTree("tests/browser/inputs.py"), scratch], options);
}

/** The cells of a command's first table, as the command line words them. */
export function printedRows(...words) {
	const lines = fieldprof(...words, "--format", "markdown").split("\n").filter(line => line.startsWith("| "));
	return lines.slice(1).map(line => line.replace(/\\(.)/g, "$1").slice(2, -2).split(" | "));
}

export const percent = (part, whole) => part && part / whole < 0.0005 ? "<0.1%" : `${(100 * part / whole).toFixed(1)}%`;

/** People are shown a compiler's clone under the name of its original. */
export const withoutClone = name => name.replace(/\.isra\.\d+$/, "");

let reports = 0;

/** One tab, which notes every request but for a report itself, and all that reaches the console. */
export class Reader {
	troubles = [];

	constructor(page, browserName) {
		this.page = page;
		this.browserName = browserName;
		page.setDefaultTimeout(20000);
		page.on("request", request => request.url().split("#")[0] === this.url || this.troubles.push(request.url()));
		page.on("console", message => this.troubles.push(message.text()));
		page.on("pageerror", error => this.troubles.push(error.stack));
	}

	async open(...command) {
		const path = join(scratch, `${++reports}.html`);
		fieldprof(...command, "-o", path);
		this.url = pathToFileURL(path).href;
		await this.page.goto(this.url);
		await this.page.waitForSelector("main");
	}

	async show(view) {
		await this.page.click(`#tab-${view}`);
		await this.page.waitForSelector(`main[data-view="${view}"]`);
	}

	/** Follows the link of a function's name. */
	async follow(name, within = this.page) {
		await within.locator(`a.function:text-is("${name}")`).first().click();
		await this.page.waitForSelector("main[data-view=calls]");
	}

	async press(...keys) {
		for (const key of keys)
			await this.page.keyboard.press(key);
	}

	async drag(selector, fromShare, toShare, y) {
		await this.page.mouse.move(...await this.pointIn(selector, fromShare, y));
		await this.page.mouse.down();
		await this.page.mouse.move(...await this.pointIn(selector, toShare, y));
		await this.page.mouse.up();
	}

	/** Types a time range, and waits until the page shows it. */
	async chooseRange(from, until) {
		for (const [field, value] of [["#from", from], ["#until", until]]) {
			await this.page.fill(field, String(value));
			await this.page.press(field, "Enter");
		}
		await this.settle();
	}

	/** Lets a redraw that waits for the end of a key or a click happen. */
	settle() {
		return this.page.evaluate(() => new Promise(resolve => setTimeout(resolve, 20)));
	}

	async printedText() {
		return execFileSync("pdftotext", ["-layout", "-", "-"], {input: await this.page.pdf(), encoding: "utf8"});
	}

	focusedId() {
		return this.page.evaluate(() => document.activeElement.id || document.activeElement.localName);
	}

	card(title) {
		return this.page.locator("section", {has: this.page.locator("h2", {hasText: title})});
	}

	text(selector) {
		return this.page.locator(selector).first().textContent();
	}

	rows(within = this.page) {
		return within.locator("tbody tr").evaluateAll(rows => rows.map(row => [...row.cells].map(cell => cell.textContent)));
	}

	/** Visits every tab, and gives their names. `check` sees each. */
	async tour(check = () => {}) {
		const views = await this.page.locator("nav a").evaluateAll(tabs => tabs.map(tab => tab.id.slice("tab-".length)));
		for (const view of views) {
			await this.show(view);
			assert.doesNotMatch(await this.text("main"), /undefined|NaN|\[object /, view);
			await check(view);
		}
		return views;
	}

	/** The point at a share of an element's width, `y` pixels below its top. */
	async pointIn(selector, share, y) {
		const element = this.page.locator(selector).first();
		await element.scrollIntoViewIfNeeded();
		const box = await element.boundingBox();
		return [box.x + box.width * share, box.y + y];
	}

	async hover(selector, share, y) {
		await this.page.mouse.move(...await this.pointIn(selector, share, y));
		return this.page.locator("#tooltip").innerText();
	}
}
