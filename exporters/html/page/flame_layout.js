import {ancestry} from "./tree.js";

/** @typedef {{branch: Branch, x: number, width: number, depth: number}} Box */

const NARROWEST = 0.75;
const DEEPEST = 400;

/** The boxes that are wide enough to see. `focus` and its callers fill the width.
 * @param {Branch} focus @param {number} width */
export function layOutFlame(focus, width) {
	const path = ancestry(focus).slice(-DEEPEST / 2), scale = width / focus.total;
	/** @type {Box[]} */
	const boxes = path.map((branch, depth) => ({branch, x: 0, width, depth}));
	for (let i = boxes.length - 1; i < boxes.length && boxes[i].depth < DEEPEST; i++) {
		let {x} = boxes[i];
		for (const branch of boxes[i].branch.children()) {
			if (branch.total * scale < NARROWEST)
				break;
			boxes.push({branch, x, width: branch.total * scale, depth: boxes[i].depth + 1});
			x += branch.total * scale;
		}
	}
	return boxes;
}

/** Where an arrow key leads. @param {Box[]} boxes @param {Box} from @param {string} key */
export function neighbourBox(boxes, from, key) {
	if (key === "ArrowUp")
		return boxes.find(box => box.branch === from.branch.parent);
	if (key === "ArrowDown")
		return boxes.find(box => box.branch.parent === from.branch);
	const beside = boxes[boxes.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
	return beside?.depth === from.depth ? beside : undefined;
}
