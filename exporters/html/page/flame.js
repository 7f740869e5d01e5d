// The flame graph's canvas: painting, pointing, zooming and keys.
import {INK, isDark, neutralColour, themeColour} from "./colours.js";
import {data, nameOf} from "./data.js";
import {el, fitted, freshContext, whenSized} from "./dom.js";
import {layOutFlame, neighbourBox} from "./flame_layout.js";
import {chosenNumbers, go} from "./state.js";
import {hideTooltip, showTooltip} from "./tooltip.js";
import {ancestry, follow, pathTo} from "./tree.js";

/** @typedef {import("./flame_layout.js").Box} Box */
/** @typedef {{colour: (branch: Branch, dark: boolean) => string, describe: (branch: Branch) => string[],
 *     label: (branch: Branch) => string}} FlameStyle */

const ROW = 22;

/** @param {CanvasRenderingContext2D} context @param {Box} box @param {FlameStyle} style */
function paintLabel(context, {branch, x, width, depth}, style) {
	const name = nameOf(branch.fn), middle = depth * ROW + ROW / 2, label = style.label(branch);
	context.fillStyle = INK;
	// Where room is short, the scopes go first.
	const fits = context.measureText(name).width <= width - 10, unscoped = name.replace(/^(?:[\w<…>]+::)+/, "");
	context.fillText(fits ? name : fitted(context, unscoped, width - 10), x + 6, middle);
	const end = context.measureText(name).width + 14;
	if (end + context.measureText(label).width + 6 < width) {
		context.globalAlpha *= 0.7;
		context.fillText(label, x + end, middle);
	}
}

/** @param {HTMLCanvasElement} canvas @param {Box[]} boxes @param {Branch} focus @param {FlameStyle} style
 * @param {?boolean[]} matches by function */
function paintFlame(canvas, boxes, focus, style, matches) {
	const context = freshContext(canvas, (boxes[boxes.length - 1].depth + 1) * ROW);
	const dark = isDark(), match = themeColour("match"), callers = new Set(ancestry(focus));
	for (const box of boxes) {
		const {branch, x} = box, y = box.depth * ROW, width = box.width > 2 ? box.width - 1 : box.width;
		context.globalAlpha = callers.has(branch) && branch !== focus ? 0.55 : 1;
		context.fillStyle = !matches ? style.colour(branch, dark) : matches[branch.fn] ? match : neutralColour(dark);
		if (width < 8) {
			context.fillRect(x, y, width, ROW - 1);
			continue;
		}
		context.beginPath();
		context.roundRect(x, y, width, ROW - 1, 3);
		context.fill();
		if (branch.isInlined) {
			context.fillStyle = INK;
			context.fill(new Path2D(`M${x} ${y}h6l-6 6z`));
		}
		if (width > 28)
			paintLabel(context, box, style);
	}
}

/** @param {Branch} branch */
const zoomTo = branch => go({zoom: pathTo(branch)});

/** @param {Branch} root @param {FlameStyle} style @param {() => ?boolean[]} matches */
export function flameCanvas(root, style, matches) {
	const focus = follow(root, chosenNumbers("zoom")), cursor = el("div", {class: "cursor", hidden: true});
	/** @type {Box[]} */
	let boxes = [];
	/** @type {Box | undefined} */
	let current;

	/** @param {Box | undefined} box @param {{clientX: number, clientY: number}} [at] */
	function point(box, at) {
		current = box;
		cursor.hidden = !box;
		if (!box)
			return hideTooltip();
		Object.assign(cursor.style, {left: `${box.x}px`, top: `${box.depth * ROW}px`, width: `${box.width}px`});
		if (!at)
			cursor.scrollIntoView({block: "nearest"});
		const {name, module} = data.functions[box.branch.fn], {left, bottom} = cursor.getBoundingClientRect();
		showTooltip(at ?? {clientX: left, clientY: bottom}, [
			el("strong", "", name), el("small", "", module, box.branch.isInlined && " · inlined"),
			...style.describe(box.branch).map(line => el("div", "", line)),
		]);
	}
	const boxAt = (/** @type {MouseEvent} */ {offsetX, offsetY}) =>
		boxes.find(({x, width, depth}) => depth === Math.floor(offsetY / ROW) && offsetX >= x && offsetX < x + width);

	/** @param {KeyboardEvent} event */
	function onkeydown(event) {
		const from = current ?? /** @type {Box} */ (boxes.find(box => box.branch === focus));
		if (event.key.startsWith("Arrow") && !event.altKey)
			point(neighbourBox(boxes, from, event.key) ?? from);
		else if (event.key === "Enter" || event.key === "Escape")
			zoomTo(event.key === "Enter" ? from.branch : root);
		else
			return;
		event.preventDefault();
	}
	const canvas = el("canvas", {
		id: "flame", tabindex: 0, role: "application",
		"aria-label": "Flame graph. Arrow keys move, Enter zooms in, Escape zooms out.",
		onkeydown, onpointermove: event => point(boxAt(event), event),
		onpointerleave: () => point(undefined), onblur: () => point(undefined),
		onclick(event) {
			const box = boxAt(event);
			if (box)
				zoomTo(box.branch);
		},
	});
	function paint() {
		boxes = layOutFlame(focus, canvas.clientWidth);
		paintFlame(canvas, boxes, focus, style, matches());
	}
	whenSized(canvas, paint);
	return {element: el("div", "flame", canvas, cursor), paint, focus};
}
