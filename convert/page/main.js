/** @file Loads the profile and keeps the views in step with the user's choices. */
import { byId, dispatchKey, oncePerPaint } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { followTheme, showHeading, showLegend } from "./heading.js";
import { formatCounted, formatPeriod, formatShare } from "./numbers.js";
import { Profile, unpack } from "./profile.js";
import { searchFunctions } from "./search.js";
import { Sums, periodUnder } from "./sums.js";
import { FunctionTable } from "./table.js";
import { Timeline } from "./timeline.js";

class Page {
	/** @param {Profile} profile */
	constructor(profile) {
		this.profile = profile;
		this.event = /** @type {HTMLSelectElement} */ (byId("event"));
		this.search = /** @type {HTMLInputElement} */ (byId("search"));
		this.inverted = /** @type {HTMLInputElement} */ (byId("invert"));
		/** @type {Sums[]} One; or before and after, on a differential page. */
		this.sides = [];
		/** @type {?Uint8Array} */
		this.matches = null;
		this.refresh = oncePerPaint(() => this.sum());
		this.flame = new FlameGraph(profile);
		this.table = new FunctionTable(profile, () => this.mark());
		this.timeline = new Timeline(profile, this.refresh);

		byId("timeline-panel").hidden = profile.header.isDiff;
		this.event.selectedIndex = Number(profile.header.isDiff);
		this.listen();
		this.showEvent();
	}

	get unit() {
		return this.profile.header.events[this.event.selectedIndex].unit;
	}

	/** The side that gives the flame graph its widths. */
	get shown() {
		return this.profile.header.isDiff ? this.event.selectedIndex : 0;
	}

	listen() {
		const help = /** @type {HTMLDialogElement} */ (byId("help"));
		this.event.addEventListener("change", () => this.showEvent());
		this.inverted.addEventListener("change", this.refresh);
		this.search.addEventListener("input", () => this.find(this.search.value));
		byId("ask").addEventListener("click", () => help.showModal());
		help.addEventListener("click", () => help.close());
		document.addEventListener("keydown", (event) => {
			if (help.open) return;
			if (event.target === this.search) {
				dispatchKey(event, { Enter: () => byId("flame").focus() });
				return;
			}
			dispatchKey(event, {
				"/": () => this.search.select(),
				"?": () => help.showModal(),
				i: () => this.inverted.click(),
				z: () => this.timeline.magnify(),
				Escape: () => this.stepBack(),
			});
		});
		followTheme(() => {
			showLegend(this.profile);
			this.timeline.drawing.surface.redraw();
			this.refresh();
		});
	}

	showEvent() {
		this.timeline.show(this.profile.tracksOf(this.event.selectedIndex), this.unit);
	}

	/** Undoes one kind of choice, the narrowest first. */
	stepBack() {
		if (this.flame.marked) this.find("");
		else if (this.flame.zoomed.parent) this.flame.zoom(this.flame.root);
		else this.timeline.reset();
	}

	/** @param {string} query */
	find(query) {
		this.search.value = query;
		this.matches = searchFunctions(this.profile.functions, query);
		this.table.show(this.sides, this.unit, this.matches);
		this.table.pick(-1);
	}

	sum() {
		const { profile, timeline, shown, unit } = this;
		const trackSets = profile.header.isDiff
			? [0, 1].map((side) => profile.tracksOf(side))
			: [timeline.chosenTracks()];
		this.sides = trackSets.map((tracks) => new Sums(profile, tracks, timeline.chosenRange()));
		const { samples, period } = this.sides[shown].whole;
		byId("weight").textContent =
			`${formatCounted(samples, "sample")} · ${formatPeriod(period, unit)}`;
		this.flame.show(
			{ tree: profile.tree, sides: this.sides, shown, inverted: this.inverted.checked },
			unit,
		);
		this.table.show(this.sides, unit, this.matches);
		this.mark();
		document.body.dataset.state = "ready";
	}

	/** Lights up the function that is picked in the table, or else those that the search found. */
	mark() {
		const { picked } = this.table;
		const sums = this.sides[this.shown];
		const marked =
			picked < 0
				? this.matches
				: Uint8Array.from(this.profile.functions, (_, func) => Number(func === picked));
		this.flame.mark(marked);
		byId("matched").textContent =
			marked &&
			`${formatShare(periodUnder(this.profile, sums, marked), sums.whole.period)} matched`;
	}
}

/** @param {string} text */
function showMessage(text) {
	byId("message").textContent = text;
	document.body.dataset.state = "message";
}

async function start() {
	const profile = new Profile(await unpack(byId("data").textContent || ""));
	showHeading(profile.header);
	if (profile.header.entryCount) return new Page(profile);
	followTheme(() => showMessage("There are no samples to show."));
	return null;
}

start().catch((error) =>
	showMessage(`This page is incomplete, or the browser is too old for it: ${error}`),
);
