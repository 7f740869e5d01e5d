import {byId, fill} from "./dom.js";

/** @param {{clientX: number, clientY: number}} at @param {Child[]} content */
export function showTooltip({clientX, clientY}, content) {
	const tip = byId("tooltip"), gap = 14;
	fill(tip, content);
	tip.hidden = false;
	const fitsBelow = clientY + gap + tip.offsetHeight < innerHeight;
	tip.style.left = `${Math.max(0, Math.min(clientX + gap, innerWidth - tip.offsetWidth - 2 * gap))}px`;
	tip.style.top = `${fitsBelow ? clientY + gap : clientY - gap - tip.offsetHeight}px`;
}

export function hideTooltip() {
	byId("tooltip").hidden = true;
}
