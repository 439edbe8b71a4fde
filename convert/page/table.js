/** @file The sortable table of functions. */
import { byId, dispatchKey, make } from "./dom.js";
import { labelParts } from "./labels.js";
import {
	formatChange,
	formatCount,
	formatCounted,
	formatGrowth,
	formatPeriod,
	formatShare,
} from "./numbers.js";
import { KINDS, solidColour } from "./palette.js";

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(a: number, b: number) => number} compare The order that a first click gives.
 * @property {(func: number) => HTMLElement} cell
 */

const ROWS_AT_A_TIME = 100;

/** @param {(func: number) => number} value @returns {Column["compare"]} */
function largestFirst(value) {
	return (a, b) => value(b) - value(a);
}

/**
 * @param {string} title
 * @param {import("./sums.js").Weights} weights
 * @param {number} whole
 * @param {string} unit
 * @returns {Column}
 */
function shareColumn(title, { period, samples }, whole, unit) {
	const cell = (/** @type {number} */ func) => {
		const element = make(
			"td",
			"number share",
			period[func] ? formatShare(period[func], whole) : "",
		);
		element.style.setProperty("--share", formatShare(period[func], whole).replace("<", ""));
		const counted = formatCounted(samples[func], "sample");
		element.title = `${formatPeriod(period[func], unit)}, ${counted}`;
		return element;
	};
	return { title, compare: largestFirst((func) => period[func]), cell };
}

/**
 * @param {string} title
 * @param {import("./sums.js").Weights[]} sides
 * @param {Set<number>} beyondNoise
 * @param {string} unit
 * @returns {Column}
 */
function changeColumn(title, [before, after], beyondNoise, unit) {
	const change = (/** @type {number} */ func) => after.period[func] - before.period[func];
	const cell = (/** @type {number} */ func) => {
		const verdict = !beyondNoise.has(func) ? "faint" : change(func) > 0 ? "grew" : "shrank";
		const element = make(
			"td",
			`number ${verdict}`,
			change(func) ? formatChange(change(func), unit) : "",
		);
		const [from, to] = [before.period[func], after.period[func]];
		element.title = `${formatPeriod(from, unit)} to ${formatPeriod(to, unit)}`;
		element.title += `, ${formatGrowth(from, to)}`;
		return element;
	};
	return { title, compare: largestFirst((func) => Math.abs(change(func))), cell };
}

/** @param {import("./profile.js").Profile} profile @returns {Column} */
function nameColumn({ functions, header }) {
	const { compare } = new Intl.Collator("en");
	const cell = (/** @type {number} */ func) => {
		const { name, binary, kind } = functions[func];
		const dot = make("i", "dot");
		dot.style.background = solidColour(KINDS[kind]);
		const parts = labelParts(functions[func]);
		const element = make(
			"td",
			"function",
			header.isDiff ? "" : dot,
			make("span", "faint scope", parts.slice(0, -1).join("")),
			make("span", "name", parts.slice(-1).join("")),
			make("span", "faint binary", binary),
		);
		element.title = `${name}\n${binary}`;
		return element;
	};
	return {
		title: "Function",
		compare: (a, b) => compare(functions[a].name, functions[b].name),
		cell,
	};
}

export class FunctionTable {
	/**
	 * @param {import("./profile.js").Profile} profile
	 * @param {(func: number) => void} onPick
	 */
	constructor(profile, onPick) {
		this.profile = profile;
		/** @type {Column[]} */
		this.columns = [];
		/** @type {number[]} */
		this.listed = [];
		this.sortColumn = 0;
		this.reversed = false;
		this.limit = ROWS_AT_A_TIME;
		this.picked = -1;
		this.headings = [...byId("columns").children];
		this.body = /** @type {HTMLTableSectionElement} */ (byId("functions"));
		this.onPick = onPick;

		this.headings.forEach((heading, index) =>
			heading.addEventListener("click", () => this.sortBy(index)),
		);
		byId("more").addEventListener("click", () => {
			this.limit *= 4;
			this.render();
		});
	}

	/**
	 * @param {import("./sums.js").Sums[]} sides
	 * @param {string} unit
	 * @param {?Uint8Array} matches By function: those to list.
	 */
	show(sides, unit, matches) {
		const [first, second] = sides;
		const { self, total } = this.profile.beyondNoise;
		const selves = sides.map((side) => side.functionSelf);
		const totals = sides.map((side) => side.functionTotal);
		this.columns = second
			? [
					changeColumn("Δ Self", selves, self, unit),
					changeColumn("Δ Total", totals, total, unit),
				]
			: [
					shareColumn("Self", first.functionSelf, first.whole.period, unit),
					shareColumn("Total", first.functionTotal, first.whole.period, unit),
				];
		this.columns.push(nameColumn(this.profile));
		this.listed = [...this.profile.functions.keys()].filter(
			(func) =>
				(!matches || matches[func]) &&
				sides.some((side) => side.functionTotal.samples[func]),
		);
		this.render();
	}

	/** @param {number} index */
	sortBy(index) {
		this.reversed = index === this.sortColumn && !this.reversed;
		this.sortColumn = index;
		this.render();
	}

	render() {
		const { columns, listed } = this;
		const { compare } = columns[this.sortColumn];
		listed.sort(
			(a, b) =>
				(this.reversed ? compare(b, a) : compare(a, b)) ||
				columns[1].compare(a, b) ||
				a - b,
		);
		this.headings.forEach((heading, index) => {
			const ascends = (index === columns.length - 1) !== this.reversed;
			heading.children[0].textContent = columns[index].title;
			heading.setAttribute(
				"aria-sort",
				index !== this.sortColumn ? "none" : ascends ? "ascending" : "descending",
			);
		});
		this.body.replaceChildren();
		listed
			.slice(0, this.limit)
			.forEach((func, index) => this.body.append(this.makeRow(func, index)));
		byId("function-count").textContent = formatCount(listed.length);
		byId("more").hidden = listed.length <= this.limit;
	}

	/** @param {number} func @param {number} index */
	makeRow(func, index) {
		const row = make(
			"tr",
			func === this.picked ? "picked" : "",
			...this.columns.map((column) => column.cell(func)),
		);
		const focus = (/** @type {number} */ other) =>
			this.body.rows[other] && this.body.rows[other].focus();
		const pick = () => this.pick(func === this.picked ? -1 : func);
		row.tabIndex = index ? -1 : 0;
		row.addEventListener("click", pick);
		row.addEventListener("keydown", (event) =>
			dispatchKey(event, {
				ArrowUp: () => focus(index - 1),
				ArrowDown: () => focus(index + 1),
				Enter: pick,
				" ": pick,
			}),
		);
		return row;
	}

	/** @param {number} func Or -1 for none. */
	pick(func) {
		this.picked = func;
		[...this.body.rows].forEach((row, index) =>
			row.classList.toggle("picked", this.listed[index] === func),
		);
		this.onPick(func);
	}
}
