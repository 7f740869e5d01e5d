// Building elements. Strings only ever become text nodes, so nothing in a recording can turn into markup.

/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */

/** @template {Element} T @param {T} element @param {Attributes} attributes @param {Child[]} children */
function furnish(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === "function")
			element.addEventListener(name.slice("on".length), value);
		else if (value !== undefined && (value !== false || name.startsWith("aria-")))
			element.setAttribute(name, String(value));
	}
	fill(element, children);
	return element;
}

/** A child that is already there stays in place, and so keeps the focus. @param {Element} element @param {Child[]} children */
export function fill(element, children) {
	for (let old = element.firstChild, next; old; old = next) {
		next = old.nextSibling;
		if (!children.includes(old))
			old.remove();
	}
	let kept = element.firstChild;
	for (const child of children) {
		if (kept && child === kept)
			kept = kept.nextSibling;
		else if (child && kept)
			kept.before(child);
		else if (child)
			element.append(child);
	}
}

/**
 * Attributes that are functions, such as `onclick`, are listeners.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes | string} attributes or the class alone @param {(Child | Child[])[]} children
 */
export function el(tag, attributes = {}, ...children) {
	const all = typeof attributes === "string" ? {class: attributes || undefined} : attributes;
	return furnish(document.createElement(tag), all, children.flat());
}

/** @param {string} tag @param {Attributes} attributes @param {(Child | Child[])[]} children */
export function svg(tag, attributes, ...children) {
	return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children.flat());
}

/** The policy forbids style attributes, but not this. @template {HTMLElement} T @param {T} element
 * @param {Record<string, string>} properties */
export function styled(element, properties) {
	for (const [name, value] of Object.entries(properties))
		element.style.setProperty(name, value);
	return element;
}

/** @param {string} id */
export const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** Calls `paint` once the element has a width, and whenever that changes.
 * @param {HTMLElement} element @param {() => void} paint */
export function whenSized(element, paint) {
	let width = 0;
	const check = () => {
		if (!element.isConnected)
			removeEventListener("resize", check);
		else if (element.clientWidth !== width) {
			width = element.clientWidth;
			paint();
		}
	};
	addEventListener("resize", check);
	queueMicrotask(check);
}

/** Clears the canvas, and gives a context that counts in CSS pixels.
 * @param {HTMLCanvasElement} canvas @param {number} height */
export function freshContext(canvas, height) {
	// Browsers refuse larger canvases.
	const ratio = Math.min(devicePixelRatio, 16000 / height);
	canvas.style.height = `${height}px`;
	canvas.width = canvas.clientWidth * ratio;
	canvas.height = height * ratio;
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	context.scale(ratio, ratio);
	context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
	context.textBaseline = "middle";
	return context;
}

/** @param {CanvasRenderingContext2D} context @param {string} text @param {number} width */
export function fitted(context, text, width) {
	const needed = context.measureText(text).width;
	if (needed <= width)
		return text;
	for (let kept = Math.floor(text.length * width / needed); kept > 1; kept--)
		if (context.measureText(`${text.slice(0, kept)}…`).width <= width)
			return `${text.slice(0, kept)}…`;
	return "";
}
