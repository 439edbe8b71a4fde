/** @file Numbers as people read them, and the little arithmetic that several views share. */

/** @typedef {{period: number, samples: number}} Weight */

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
	return Math.max(low, Math.min(high, value));
}

/** @param {number} count */
export function formatCount(count) {
	return count.toLocaleString("en-US");
}

/** @param {number} count @param {string} noun */
export function formatCounted(count, noun) {
	return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
	const percent = whole ? (100 * part) / whole : 0;
	return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/**
 * @param {number} value
 * @param {string[]} units Each a thousand times the one before.
 * @param {number} [step] The least difference to show. By default there are three digits.
 */
function formatScaled(value, units, step) {
	const power = clamp(Math.floor(Math.log10(Math.max(value, 1)) / 3), 0, units.length - 1);
	const scale = 1000 ** power;
	const decimals = Math.ceil(-Math.log10((step || Math.max(value, 1) / 100.1) / scale) - 1e-9);
	return `${(value / scale).toFixed(clamp(decimals, 0, 3 * power))}${units[power]}`;
}

/** @param {number} ns @param {number} [stepNs] */
export function formatTime(ns, stepNs) {
	return ns ? formatScaled(ns, [" ns", " µs", " ms", " s"], stepNs) : "0";
}

/** @param {number} period @param {string} unit */
export function formatPeriod(period, unit) {
	if (unit === "nanoseconds") return formatTime(period);
	return (
		formatScaled(period, ["", " k", " M", " G", " T"]) + (unit === "events" ? "" : ` ${unit}`)
	);
}

/** @param {number} change @param {string} unit */
export function formatChange(change, unit) {
	return (change > 0 ? "+" : change < 0 ? "−" : "") + formatPeriod(Math.abs(change), unit);
}

/** @param {number} before @param {number} after */
export function formatGrowth(before, after) {
	if (!before || !after) return after ? "new" : before ? "gone" : "";
	return (after < before ? "−" : "+") + formatShare(Math.abs(after - before), before);
}
