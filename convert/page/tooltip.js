/** @file The card that describes what the pointer or the keyboard's cursor is on. */
import { byId, make } from "./dom.js";
import { clamp } from "./numbers.js";

/** @typedef {{title: string, subtitle: string, rows: string[][]}} Description */

const TOOLTIP_GAP = 14;

/**
 * @param {Description} description
 * @param {number} x In the window.
 * @param {number} y
 */
export function showTooltip({ title, subtitle, rows }, x, y) {
	const tooltip = byId("tooltip");
	tooltip.replaceChildren(
		make("div", "name", title),
		make("div", "faint", subtitle),
		make(
			"table",
			"",
			...rows.map((row) => make("tr", "", ...row.map((cell) => make("td", "", cell)))),
		),
	);
	tooltip.hidden = false;
	const { offsetWidth: width, offsetHeight: height } = tooltip;
	const left = clamp(x + TOOLTIP_GAP, 0, innerWidth - width - TOOLTIP_GAP);
	const top =
		y + TOOLTIP_GAP + height < innerHeight ? y + TOOLTIP_GAP : y - 2 * TOOLTIP_GAP - height;
	tooltip.style.transform = `translate(${Math.round(left)}px, ${Math.round(Math.max(0, top))}px)`;
}

export function hideTooltip() {
	byId("tooltip").hidden = true;
}
