// A seeded walk over clicks, filters, Back and reload. After each step, the page's total is the command line's.
import assert from "node:assert/strict";
import {json} from "./harness.js";
import {threeRuns} from "./samples.js";

const STEPS = Number(process.env.WALK_STEPS ?? 70), SEED = Number(process.env.WALK_SEED ?? 1);

/** The options that say what the filter bar shows. */
async function shownOptions(page) {
	const shown = await page.evaluate(() => {
		const value = id => document.getElementById(id)?.value ?? "";
		const chips = [...document.querySelectorAll(".filters .chip span")].map(chip => chip.textContent);
		const list = document.getElementById("threads"), picked = list?.value ? list.selectedOptions[0].textContent : "";
		return {run: value("run"), event: value("event"), range: [value("from"), value("until")], labels: [...chips, picked]};
	});
	return [
		shown.run ? ["--run", shown.run] : [], "--event", shown.event,
		shown.range[0] ? ["--time", shown.range.join("-")] : [],
		shown.labels.flatMap(label => {
			const [, filter, name] = label.match(/^(Focus|Ignore|Hide) (.*)/) ?? [], [, tid] = label.match(/\((\d+)\)/) ?? [];
			return filter ? [`--${filter.toLowerCase()}`, name] : tid ? ["--thread", tid] : [];
		}),
	].flat();
}

export async function aRandomWalkFindsNoErrorAndNoOtherTotal(reader, page) {
	let seed = SEED + reader.browserName.length, compared = 0, hasStepped = false;
	const random = () => (seed = seed * 48271 % 2147483647) / 2147483647;
	async function anyOf(selector, act) {
		const all = page.locator(selector).filter({visible: true}), count = await all.count();
		return count && act(all.nth(Math.floor(random() * count)));
	}
	const click = selector => () => anyOf(selector, element => element.dispatchEvent("click"));
	const actions = [
		click("nav a"), click("nav a"), click("main a.function:not([title^='['])"), click("main a:not(.function)"),
		click("main button"), click("#focus, #ignore, #hide, .lane-names button, #own"),
		() => anyOf("#run, #event, #threads, #snapshot", async list =>
			list.selectOption({index: Math.floor(random() * await list.locator("option").count())})),
		() => anyOf(".range-area", () => reader.drag(".range-area", random() / 2, 0.55 + random() * 0.4, 10)),
		() => anyOf("#search", box => box.fill(["median", "(", "[", "leak"][Math.floor(random() * 4)])),
		() => hasStepped && page.goBack(), () => page.reload(),
	];
	const input = threeRuns();
	await reader.open("report", input);
	for (let step = 0; step < STEPS; step++) {
		await actions[Math.floor(random() * actions.length)]();
		await page.waitForSelector("main");
		await reader.settle();
		hasStepped = page.url().includes("#");
		assert.doesNotMatch(await reader.text("main"), /undefined|NaN|\[object /, page.url());
		const total = await page.locator("#selected").count() && (await reader.text("#selected")).match(/· ([\d,]+) [a-z]+$/);
		if (!total)
			continue;
		const {samples} = json("top", input[0], await shownOptions(page));
		assert.equal(total[1], samples.toLocaleString("en-US"), page.url());
		compared++;
	}
	assert.ok(compared > STEPS / 8);
}
