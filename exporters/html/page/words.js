// Values as people read them, worded as on the command line. tests/vectors/wording.tsv holds both to that.

const SCALES = {
	count: ["", "k", "M", "G", "T", "P", "E"],
	nanoseconds: ["ns", "µs", "ms", "s"],
	bytes: ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"],
};
const SEPARATED = new Intl.NumberFormat("en-US", {maximumFractionDigits: 0});

/** @param {number} count */
export const countText = count => SEPARATED.format(count);

/** @param {number} count @param {string} thing */
export const counted = (count, thing) => `${countText(count)} ${thing}${count === 1 ? "" : "s"}`;

/** The same arithmetic as on the command line, so that both show the same digits.
 * @param {number} value @param {number} decimals */
const fixed = (value, decimals) => (Math.round(value * 10 ** decimals) / 10 ** decimals).toFixed(decimals);

/** @param {number} amount @param {Unit} unit */
export function amountText(amount, unit) {
	if (!amount || (unit === "count" && amount < 1e4))
		return countText(amount);
	const step = unit === "bytes" ? 1024 : 1000;
	let scale = 0;
	for (; amount >= step - 0.5 && scale + 1 < SCALES[unit].length; scale++)
		amount /= step;
	return `${fixed(amount, !scale || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2)} ${SCALES[unit][scale]}`;
}

/** @param {number} bytes */
export const bytesText = bytes => amountText(bytes, "bytes");

/** @param {number} part */
export function shareText(part, whole = 1) {
	const share = whole ? part / whole : 0;
	return share > 0 && share < 0.0005 ? "<0.1%" : `${fixed(share * 100, 1)}%`;
}

/** @param {?number} amount @param {Unit} unit */
export const measuredText = (amount, unit) => amount === null ? "not measured" : amountText(amount, unit);

/** @param {Measured} pair @param {Unit} unit */
export function changeText([before, after], unit) {
	if (before === null || after === null)
		return "not comparable";
	return (after > before ? "+" : after < before ? "−" : "") + amountText(Math.abs(after - before), unit);
}

/** @param {Measured} pair @param {Unit} unit */
export function passageText([before, after], unit) {
	if (before === null || after === null)
		return `${measuredText(before, unit)} → ${measuredText(after, unit)}`;
	const growth = before ? ` (${after < before ? "−" : "+"}${shareText(Math.abs(after - before), before)})` : "";
	return `${amountText(before, unit)} → ${amountText(after, unit)}${growth}`;
}

/** @param {string} path */
export const baseName = path => path.slice(path.lastIndexOf("/") + 1);

/** The distance between round marks, of which about `marks` fit in `span`. @param {number} span @param {number} marks */
export function roundStep(span, marks) {
	const power = 10 ** Math.floor(Math.log10(span / marks));
	return power * ([1, 2, 5].find(factor => power * factor * marks >= span) ?? 10);
}
