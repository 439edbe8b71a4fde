/** @file The flame graph: callers above, callees below, and width in proportion to period. */
import { announce, byId, dispatchKey } from "./dom.js";
import { Frame } from "./frames.js";
import { labelParts } from "./labels.js";
import { formatChange, formatCounted, formatGrowth, formatPeriod, formatShare } from "./numbers.js";
import {
	INK_ON_COLOUR,
	changeColour,
	functionColour,
	matchColour,
	plainColour,
	themeColour,
} from "./palette.js";
import { Surface } from "./surface.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/** @typedef {{frame: Frame, x: number, width: number}} Box */

const EVERYTHING = { name: "all", label: "all", binary: "", kind: 0 };
const FRAME_HEIGHT = 20;
const NARROWEST_BOX = 0.5;
const NARROWEST_LABEL = 26;
const MOST_SCOPES = 6;
/** How many callers stay in view above a frame that is zoomed into. */
const CALLERS_IN_VIEW = 3;

/**
 * Drops packages, namespaces and classes, from the left, until a label fits or has none.
 * @param {CanvasRenderingContext2D} context
 * @param {{label: string, binary: string}} func
 * @param {number} room
 */
function fitLabel(context, func, room) {
	const parts = labelParts(func);
	let fitted = func.label;
	for (let i = Math.max(1, parts.length - MOST_SCOPES); i < parts.length; i++) {
		if (context.measureText(fitted).width <= room) break;
		fitted = parts.slice(i).join("");
	}
	return fitted;
}

export class FlameGraph {
	/** @param {import("./profile.js").Profile} profile */
	constructor(profile) {
		this.profile = profile;
		this.unit = "";
		this.root = Frame.root({ tree: profile.tree, sides: [], shown: 0, inverted: false });
		this.zoomed = this.root;
		/** What the user last zoomed into. It outlives a selection that lacks it. */
		this.wanted = this.root;
		this.cursor = this.root;
		/** @type {?Frame} */
		this.hovered = null;
		/** @type {?Uint8Array} By function. */
		this.marked = null;
		/** @type {Box[][]} By depth. */
		this.rows = [];
		this.surface = new Surface(byId("flame"), (context) => this.paint(context));
		this.listen();
	}

	listen() {
		const { canvas, scroller } = this.surface;
		canvas.addEventListener("pointermove", (event) => {
			this.hover(this.frameAt(event));
			if (this.hovered)
				showTooltip(this.describe(this.hovered), event.clientX, event.clientY);
		});
		canvas.addEventListener("pointerleave", () => this.hover(null));
		canvas.addEventListener("click", (event) => {
			const frame = this.frameAt(event);
			if (frame) this.zoom(frame);
		});
		scroller.addEventListener("blur", hideTooltip);
		scroller.addEventListener("keydown", (event) =>
			dispatchKey(event, {
				ArrowUp: () => this.moveCursor(this.cursor.parent),
				ArrowDown: () => this.moveCursor(this.cursor.children()[0]),
				ArrowLeft: () => this.moveCursor(this.neighbour(-1)),
				ArrowRight: () => this.moveCursor(this.neighbour(1)),
				Enter: () => this.zoom(this.cursor),
				Backspace: () => this.zoom(this.zoomed.parent || this.root),
			}),
		);
		byId("unzoom").addEventListener("click", () => this.zoom(this.root));
	}

	/** @param {import("./frames.js").FrameSource} source @param {string} unit */
	show(source, unit) {
		const turned = source.inverted !== this.root.source.inverted;
		this.unit = unit;
		this.root = Frame.root(source);
		this.zoomed = this.cursor = this.root.find(this.wanted);
		if (turned) this.zoom(this.root);
		this.hover(null);
		this.surface.redraw();
	}

	/** @param {?Uint8Array} marked */
	mark(marked) {
		this.marked = marked;
		this.surface.redraw();
	}

	/** @param {Frame} frame */
	zoom(frame) {
		this.zoomed = this.wanted = this.cursor = frame;
		this.hover(null);
		this.layOut();
		this.surface.reveal(
			Math.max(0, frame.depth - CALLERS_IN_VIEW) * FRAME_HEIGHT,
			(frame.depth + 12) * FRAME_HEIGHT,
		);
		this.surface.redraw();
	}

	/** @param {?Frame} frame */
	hover(frame) {
		if (!frame) hideTooltip();
		if (frame !== this.hovered) this.surface.redraw();
		this.hovered = frame;
		this.surface.canvas.style.cursor = frame ? "pointer" : "";
	}

	/** @param {Frame} frame */
	boxOf(frame) {
		return (this.rows[frame.depth] || []).find((box) => box.frame === frame);
	}

	/** @param {MouseEvent} event */
	frameAt(event) {
		const { x, y } = this.surface.pointOf(event);
		const row = this.rows[Math.floor((y + this.surface.top) / FRAME_HEIGHT)] || [];
		const box = row.find((candidate) => candidate.x <= x && x < candidate.x + candidate.width);
		return box ? box.frame : null;
	}

	/** @param {number} step */
	neighbour(step) {
		const row = (this.rows[this.cursor.depth] || []).map((box) => box.frame);
		return row[row.indexOf(this.cursor) + step];
	}

	/** @param {?Frame} frame */
	moveCursor(frame) {
		const box = frame && this.boxOf(frame);
		if (!box) return;
		const { surface } = this;
		const bottom = (frame.depth + 1) * FRAME_HEIGHT;
		this.cursor = frame;
		surface.reveal(bottom - FRAME_HEIGHT, bottom);
		surface.redraw();
		const description = this.describe(frame);
		const { left, top } = surface.scroller.getBoundingClientRect();
		showTooltip(description, left + box.x, top + bottom - surface.top);
		announce([description.title, ...description.rows.flat()].join(" "));
	}

	/** @param {Frame} frame */
	functionOf(frame) {
		return frame.parent ? this.profile.functions[frame.func] : EVERYTHING;
	}

	/**
	 * Inverted, callers have the verdict of the function in which their stacks end.
	 * @param {Frame} frame
	 */
	isNoise({ parent, source, nodes }) {
		const { beyondNoise, tree } = this.profile;
		if (!parent) return !beyondNoise.self.has(0);
		if (source.inverted) return !beyondNoise.self.has(tree.func[nodes[0]]);
		return !beyondNoise.nodes.has(nodes[0]);
	}

	/** @param {Frame} frame @returns {import("./tooltip.js").Description} */
	describe(frame) {
		const { sides, inverted } = frame.source;
		const row = (
			/** @type {string} */ label,
			/** @type {import("./numbers.js").Weight} */ weight,
			side = 0,
		) => [
			label,
			formatShare(weight.period, sides[side].whole.period),
			formatPeriod(weight.period, this.unit),
			formatCounted(weight.samples, "sample"),
		];
		const [first, second] = frame.weights;
		const rows = second
			? [row("Before", first), row("After", second, 1)]
			: [row("Total", first)];
		if (second)
			rows.push([
				"Change",
				formatGrowth(first.period, second.period),
				formatChange(second.period - first.period, this.unit),
				this.isNoise(frame) && (!inverted || frame.depth <= 1) ? "within noise" : "",
			]);
		else if (!inverted) rows.push(row("Self", sides[0].self.at(frame.nodes[0])));
		const { name, binary } = this.functionOf(frame);
		return { title: name, subtitle: binary, rows };
	}

	layOut() {
		const { width } = this.surface;
		const scale = width / this.zoomed.period;
		this.rows = this.zoomed.path().map((frame) => [{ frame, x: 0, width }]);
		for (let depth = this.zoomed.depth; depth < this.rows.length; depth++) {
			const below = [];
			for (const box of this.rows[depth]) {
				let { x } = box;
				for (const frame of box.frame.children()) {
					if (frame.period * scale < NARROWEST_BOX) break;
					below.push({ frame, x, width: frame.period * scale });
					x += frame.period * scale;
				}
			}
			if (below.length) this.rows.push(below);
		}
		this.surface.setContentHeight(this.rows.length * FRAME_HEIGHT);
	}

	/** @param {Frame} frame */
	colourOf(frame) {
		const [before, after] = frame.weights;
		if (this.marked)
			return frame.parent && this.marked[frame.func] ? matchColour() : plainColour();
		if (after)
			return this.isNoise(frame) || before.period === after.period
				? plainColour()
				: changeColour(before, after);
		return frame.parent ? functionColour(this.functionOf(frame)) : plainColour();
	}

	/** @param {CanvasRenderingContext2D} context */
	paint(context) {
		this.layOut();
		byId("unzoom").hidden = this.zoomed === this.root;
		const { top, height, hasKeyboard } = this.surface;
		const ink = themeColour("text");
		context.strokeStyle = ink;
		context.lineWidth = 1.5;
		const visible = this.rows.slice(
			Math.floor(top / FRAME_HEIGHT),
			Math.ceil((top + height) / FRAME_HEIGHT),
		);
		for (const { frame, x, width } of visible.flat()) {
			const y = frame.depth * FRAME_HEIGHT - top;
			context.globalAlpha = frame.depth < this.zoomed.depth ? 0.55 : 1;
			const colour = this.colourOf(frame);
			context.fillStyle = colour;
			context.beginPath();
			context.roundRect(
				x,
				y,
				width - Math.min(1, width / 4),
				FRAME_HEIGHT - 1,
				width > 6 ? 2.5 : 0,
			);
			context.fill();
			if (frame === this.hovered || (hasKeyboard && frame === this.cursor)) context.stroke();
			if (width < NARROWEST_LABEL) continue;
			context.fillStyle = colour === plainColour() ? ink : INK_ON_COLOUR;
			const label = fitLabel(context, this.functionOf(frame), width - 9);
			this.surface.drawText(label, x + 5, y + FRAME_HEIGHT / 2, width - 9);
		}
	}
}
