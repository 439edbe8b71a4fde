/** @file The choice of threads and of a time range, by pointer and by keyboard. */
import { announce, byId, dispatchKey } from "./dom.js";
import { makeLanes } from "./lanes.js";
import { clamp, formatCounted, formatTime } from "./numbers.js";
import { TimelineView } from "./timeline_view.js";

/** @typedef {import("./profile.js").SlotRange} SlotRange */

/** With more threads than this, lanes start out grouped by name. */
const MOST_THREAD_LANES = 64;
const SHORTEST_DRAG = 3;
const KEY_STEPS = 20;

export class Timeline {
	/** @param {import("./profile.js").Profile} profile @param {() => void} onChange */
	constructor(profile, onChange) {
		this.profile = profile;
		this.onChange = onChange;
		this.unit = "";
		/** @type {import("./lanes.js").Lane[]} The first holds all the others. */
		this.lanes = makeLanes([], "thread");
		/** @type {Set<import("./lanes.js").Lane>} None stands for all. */
		this.chosen = new Set();
		this.cursor = 0;
		this.view = profile.wholeRange();
		/** @type {?SlotRange} */
		this.range = null;
		this.grouping = /** @type {HTMLSelectElement} */ (byId("grouping"));
		if (profile.tracksOf(0).length > MOST_THREAD_LANES) this.grouping.value = "name";
		/** @type {TimelineView} */
		this.drawing = new TimelineView(this);
		this.listen();
	}

	listen() {
		const { canvas, scroller } = this.drawing.surface;
		canvas.addEventListener("pointerdown", (event) => this.press(event));
		canvas.addEventListener("pointermove", ({ offsetX }) => {
			canvas.style.cursor = offsetX < this.drawing.labelWidth ? "pointer" : "crosshair";
		});
		scroller.addEventListener("keydown", (event) =>
			dispatchKey(event, {
				ArrowUp: () => this.moveCursor(-1),
				ArrowDown: () => this.moveCursor(1),
				ArrowLeft: () => this.nudgeRange(-1, event.shiftKey),
				ArrowRight: () => this.nudgeRange(1, event.shiftKey),
				Enter: () => this.choose(this.cursor, false),
				" ": () => this.choose(this.cursor, true),
			}),
		);
		this.grouping.addEventListener("change", () => this.show(this.lanes[0].tracks, this.unit));
		byId("magnify").addEventListener("click", () => this.magnify());
		byId("unselect").addEventListener("click", () => this.reset());
	}

	/** @param {import("./profile.js").Track[]} tracks @param {string} unit */
	show(tracks, unit) {
		this.unit = unit;
		this.lanes = makeLanes(
			tracks,
			/** @type {import("./lanes.js").Grouping} */ (this.grouping.value),
		);
		this.chosen.clear();
		this.cursor = 0;
		this.drawing.fit();
		this.changed();
	}

	chosenTracks() {
		return this.chosen.size
			? [...this.chosen].flatMap((lane) => lane.tracks)
			: this.lanes[0].tracks;
	}

	chosenRange() {
		return this.range || this.view;
	}

	changed() {
		const { slotNs, slotCount } = this.profile.header;
		const { from, to } = this.chosenRange();
		const [start, end] = [from, to].map((slot) =>
			formatTime(slot * slotNs, ((to - from) * slotNs) / 100),
		);
		const length = slotCount > 1 ? formatTime((to - from) * slotNs) : "no span of time";
		const isWhole = to - from === slotCount;
		const threads = formatCounted(this.chosenTracks().length, "thread");
		byId("selection").textContent =
			`${threads} · ${isWhole ? length : `${start} to ${end} (${length})`}`;
		byId("magnify").hidden = !this.range;
		byId("unselect").hidden = isWhole && !this.chosen.size;
		this.drawing.surface.redraw();
		this.onChange();
	}

	/** @param {?SlotRange} range */
	setRange(range) {
		this.range = range && range.from < range.to ? range : null;
		this.changed();
	}

	magnify() {
		this.view = this.chosenRange();
		this.setRange(null);
	}

	reset() {
		this.view = this.profile.wholeRange();
		this.chosen.clear();
		this.setRange(null);
	}

	/** @param {number} index @param {boolean} keepOthers */
	choose(index, keepOthers) {
		const lane = this.lanes[index];
		if (!lane) return;
		const undoes = this.chosen.has(lane) && (keepOthers || this.chosen.size === 1);
		if (!keepOthers || !index) this.chosen.clear();
		if (undoes) this.chosen.delete(lane);
		else if (index) this.chosen.add(lane);
		this.cursor = index;
		this.changed();
	}

	/** @param {PointerEvent} press */
	press(press) {
		if (press.button) return;
		const { drawing } = this;
		const { canvas } = drawing.surface;
		const start = drawing.surface.pointOf(press);
		if (start.x < drawing.labelWidth) {
			this.choose(drawing.laneAt(start.y), press.ctrlKey || press.metaKey || press.shiftKey);
			return;
		}
		const drag = (/** @type {PointerEvent} */ event) => {
			const { x } = drawing.surface.pointOf(event);
			const [from, to] = [Math.min(start.x, x), Math.max(start.x, x)].map((end) =>
				drawing.slotAt(end),
			);
			this.setRange(Math.abs(x - start.x) < SHORTEST_DRAG ? null : { from, to });
		};
		canvas.setPointerCapture(press.pointerId);
		canvas.onpointermove = canvas.onpointerup = drag;
		canvas.onlostpointercapture = () => (canvas.onpointermove = canvas.onpointerup = null);
	}

	/** @param {number} step */
	moveCursor(step) {
		this.cursor = clamp(this.cursor + step, 0, this.lanes.length - 1);
		this.drawing.revealLane(this.cursor);
		this.drawing.surface.redraw();
		announce(`${this.lanes[this.cursor].name} ${this.lanes[this.cursor].detail}`);
	}

	/** @param {number} direction @param {boolean} endOnly */
	nudgeRange(direction, endOnly) {
		const { view, range } = this;
		const step = Math.ceil((view.to - view.from) / KEY_STEPS);
		if (!range) {
			this.setRange({ from: view.from, to: view.from + step });
		} else if (endOnly) {
			this.setRange({
				from: range.from,
				to: clamp(range.to + direction * step, range.from + 1, view.to),
			});
		} else {
			const shift = clamp(direction * step, view.from - range.from, view.to - range.to);
			this.setRange({ from: range.from + shift, to: range.to + shift });
		}
	}
}
