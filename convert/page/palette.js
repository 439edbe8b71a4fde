/** @file The colours of what is drawn on a canvas. The rest are in page.css. */

/** In the order of convert/code_kind.h. */
export const KINDS = [
	{ name: "program", hue: 30, saturation: 92 },
	{ name: "library", hue: 168, saturation: 48 },
	{ name: "kernel", hue: 222, saturation: 78 },
	{ name: "JIT", hue: 92, saturation: 50 },
	{ name: "unknown", hue: 220, saturation: 8 },
];

export const CHANGES = {
	grew: { name: "grew", hue: 4, saturation: 86 },
	noise: { name: "within noise", hue: 220, saturation: 8 },
	shrank: { name: "shrank", hue: 212, saturation: 86 },
};

/** @typedef {{hue: number, saturation: number}} Tint */

export const INK_ON_COLOUR = "#15181e";
const MATCH = { hue: 292, saturation: 80 };

export function isDark() {
	return document.documentElement.dataset.theme === "dark";
}

/** @param {string} name A variable of page.css. */
export function themeColour(name) {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * A fill that INK_ON_COLOUR can be read on.
 * @param {Tint} tint
 * @param {number} strength From 0, the palest, to 1.
 */
function fill({ hue, saturation }, strength) {
	return isDark()
		? `hsl(${hue} ${saturation * 0.85}% ${78 - 19 * strength}%)`
		: `hsl(${hue} ${saturation}% ${91 - 23 * strength}%)`;
}

/**
 * A colour for graphs and legends, which carry no text.
 * @param {Tint} tint
 */
export function solidColour({ hue, saturation }) {
	return `hsl(${hue} ${saturation * (isDark() ? 0.8 : 0.95)}% ${isDark() ? 56 : 58}%)`;
}

/**
 * Neighbours differ a little, and a function looks the same wherever it appears.
 * @param {import("./profile.js").Func} func
 */
export function functionColour({ name, kind }) {
	let hash = 0;
	for (let i = 0; i < name.length && i < 200; i++)
		hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
	const { hue, saturation } = KINDS[kind];
	return fill(
		{ hue: hue + (hash >>> 28) * 1.4 - 10, saturation },
		0.55 + ((hash >>> 24) & 15) / 36,
	);
}

/**
 * @param {import("./numbers.js").Weight} before
 * @param {import("./numbers.js").Weight} after
 */
export function changeColour(before, after) {
	const change = (after.period - before.period) / Math.max(after.period, before.period);
	return fill(
		change > 0 ? CHANGES.grew : CHANGES.shrank,
		0.15 + 0.85 * Math.sqrt(Math.abs(change)),
	);
}

/** A fill close to the background, for text in the theme's colour. */
export function plainColour() {
	return isDark() ? "#343a46" : "#e0e2e6";
}

export function matchColour() {
	return fill(MATCH, 0.85);
}
