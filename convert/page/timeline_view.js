/** @file Draws the timeline: an axis and the lane of all threads, over lanes that scroll. */
import { byId } from "./dom.js";
import { clamp, formatShare, formatTime } from "./numbers.js";
import { KINDS, solidColour, themeColour } from "./palette.js";
import { Surface } from "./surface.js";

const AXIS_HEIGHT = 20;
const LANE_HEIGHT = 22;
const FIXED_HEIGHT = AXIS_HEIGHT + LANE_HEIGHT;
const LANES_IN_VIEW = 6.5;
const NARROWEST_BIN = 2;
const TICK_SPACING = 90;

export class TimelineView {
	/** @param {import("./timeline.js").Timeline} timeline */
	constructor(timeline) {
		this.timeline = timeline;
		this.surface = new Surface(byId("timeline"), (context) => this.paint(context));
	}

	get labelWidth() {
		return Math.min(240, Math.round(this.surface.width / 3));
	}

	get graphWidth() {
		return this.surface.width - this.labelWidth;
	}

	/** Call it when the lanes have changed. */
	fit() {
		const lanes = this.timeline.lanes.length - 1;
		this.surface.setContentHeight(FIXED_HEIGHT + lanes * LANE_HEIGHT);
		const height = FIXED_HEIGHT + Math.min(lanes, LANES_IN_VIEW) * LANE_HEIGHT;
		this.surface.scroller.style.height = `${height}px`;
		this.surface.scroller.scrollTop = 0;
	}

	/** @param {number} index */
	revealLane(index) {
		this.surface.reveal((index - 1) * LANE_HEIGHT, FIXED_HEIGHT + index * LANE_HEIGHT);
	}

	/** @param {number} y */
	laneAt(y) {
		return y < FIXED_HEIGHT
			? 0
			: Math.floor((y + this.surface.top - AXIS_HEIGHT) / LANE_HEIGHT);
	}

	/** @param {number} x */
	slotAt(x) {
		const { from, to } = this.timeline.view;
		return Math.round(
			from + clamp((x - this.labelWidth) / this.graphWidth, 0, 1) * (to - from),
		);
	}

	/** @param {number} slot */
	xOf(slot) {
		const { from, to } = this.timeline.view;
		return Math.round(
			this.labelWidth + clamp((slot - from) / (to - from), 0, 1) * this.graphWidth,
		);
	}

	/** @param {CanvasRenderingContext2D} context */
	paint(context) {
		const { lanes } = this.timeline;
		const { top, width, height } = this.surface;
		const last = Math.min(this.laneAt(height), lanes.length - 1);
		for (let index = this.laneAt(FIXED_HEIGHT); index <= last; index++)
			this.paintLane(context, index, AXIS_HEIGHT + index * LANE_HEIGHT - top);
		context.clearRect(0, 0, width, FIXED_HEIGHT);
		this.paintLane(context, 0, AXIS_HEIGHT);
		this.paintAxis(context);
		this.paintRange(context);
	}

	/** @param {CanvasRenderingContext2D} context @param {number} index @param {number} y */
	paintLane(context, index, y) {
		const { lanes, chosen, cursor } = this.timeline;
		const lane = lanes[index];
		const middle = y + LANE_HEIGHT / 2;
		context.fillStyle = themeColour("line");
		context.fillRect(0, y + LANE_HEIGHT - 1, this.surface.width, 1);
		context.fillStyle = themeColour("accent-wash");
		if (chosen.has(lane)) context.fillRect(0, y, this.surface.width, LANE_HEIGHT - 1);
		context.fillStyle = themeColour("accent");
		if (index === cursor && this.surface.hasKeyboard)
			context.fillRect(0, y, 3, LANE_HEIGHT - 1);

		context.globalAlpha = chosen.size && !chosen.has(lane) ? 0.4 : 1;
		const room = this.labelWidth - 66;
		context.fillStyle = themeColour("text");
		const used = this.surface.drawText(lane.name, 8, middle, room) + 6;
		context.fillStyle = themeColour("faint");
		this.surface.drawText(lane.detail, 8 + used, middle, room - used);
		context.textAlign = "right";
		context.fillText(formatShare(lane.period, lanes[0].period), this.labelWidth - 10, middle);
		context.textAlign = "left";
		this.paintGraph(context, lane, y + LANE_HEIGHT - 1);
		context.globalAlpha = 1;
	}

	/**
	 * @param {CanvasRenderingContext2D} context
	 * @param {import("./lanes.js").Lane} lane
	 * @param {number} bottom
	 */
	paintGraph(context, lane, bottom) {
		const { profile, view, unit, lanes } = this.timeline;
		const slotsPerBin = lanes[0].slotsPerBin(profile, view, this.graphWidth / NARROWEST_BIN);
		const { periods, peak } = lane.graph(profile, view, slotsPerBin);
		// Lanes share the scale of the busiest, unless that would flatten one that fills a CPU.
		const oneCpu = unit === "nanoseconds" ? slotsPerBin * profile.header.slotNs : Infinity;
		const busiest = lanes[1].graph(profile, view, slotsPerBin).peak;
		const full = Math.max(1, peak, Math.min(oneCpu, busiest));
		const colours = KINDS.map(solidColour);
		for (let at = 0, slot = view.from; at < periods.length; slot += slotsPerBin) {
			const x = this.xOf(slot);
			const width = this.xOf(slot + slotsPerBin) - x;
			let y = bottom;
			for (const colour of colours) {
				const period = periods[at++];
				if (!period) continue;
				const height = Math.max((period / full) * (LANE_HEIGHT - 4), y === bottom ? 1 : 0);
				y -= height;
				context.fillStyle = colour;
				context.fillRect(x, y, width, height);
			}
		}
	}

	/** @param {CanvasRenderingContext2D} context */
	paintAxis(context) {
		const { view, profile } = this.timeline;
		const { slotNs } = profile.header;
		const least = Math.max(
			1,
			((view.to - view.from) * slotNs * TICK_SPACING) / this.graphWidth,
		);
		const decade = 10 ** Math.floor(Math.log10(least));
		const step = decade * ([1, 2, 5].find((factor) => factor * decade >= least) || 10);
		context.fillStyle = themeColour("faint");
		for (
			let ns = Math.ceil((view.from * slotNs) / step) * step;
			ns < view.to * slotNs;
			ns += step
		) {
			const x = this.xOf(ns / slotNs);
			const label = formatTime(ns, step);
			context.fillRect(x, 5, 1, AXIS_HEIGHT - 7);
			if (x + 5 + context.measureText(label).width < this.surface.width)
				context.fillText(label, x + 5, AXIS_HEIGHT / 2 + 1);
		}
	}

	/** @param {CanvasRenderingContext2D} context */
	paintRange(context) {
		const { range } = this.timeline;
		if (!range) return;
		const { width, height } = this.surface;
		const [left, right] = [this.xOf(range.from), this.xOf(range.to)];
		context.fillStyle = themeColour("veil");
		context.fillRect(this.labelWidth, AXIS_HEIGHT, left - this.labelWidth, height);
		context.fillRect(right, AXIS_HEIGHT, width - right, height);
		context.fillStyle = themeColour("accent");
		context.fillRect(left, 0, right - left, 3);
		context.fillRect(left, 0, 1, height);
		context.fillRect(right - 1, 0, 1, height);
	}
}
