/** @file A canvas that fills a scrolling element and draws only the part in view. */
import { clamp } from "./numbers.js";
import { make, oncePerPaint } from "./dom.js";

export class Surface {
	/**
	 * @param {HTMLElement} scroller
	 * @param {(context: CanvasRenderingContext2D) => void} paint Draws from the top of the view.
	 */
	constructor(scroller, paint) {
		this.scroller = scroller;
		this.canvas = make("canvas", "");
		this.content = make("div", "", this.canvas);
		this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
		this.paint = paint;
		this.width = 0;
		this.height = 0;
		this.redraw = oncePerPaint(() => this.drawNow());
		scroller.append(this.content);
		for (const type of ["scroll", "focus", "blur"])
			scroller.addEventListener(type, this.redraw);
		new ResizeObserver(this.redraw).observe(scroller);
	}

	drawNow() {
		const { canvas, context } = this;
		this.width = this.scroller.clientWidth;
		this.height = this.scroller.clientHeight;
		canvas.width = Math.round(this.width * devicePixelRatio);
		canvas.height = Math.round(this.height * devicePixelRatio);
		canvas.style.width = `${this.width}px`;
		canvas.style.height = `${this.height}px`;
		context.scale(devicePixelRatio, devicePixelRatio);
		context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
		context.textBaseline = "middle";
		this.paint(context);
	}

	get top() {
		return this.scroller.scrollTop;
	}

	/** Whether the keyboard's cursor should show. */
	get hasKeyboard() {
		return this.scroller.matches(":focus-visible");
	}

	/** @param {number} height */
	setContentHeight(height) {
		this.content.style.height = `${height}px`;
	}

	/**
	 * Scrolls no further than it takes to show a band of the content.
	 * @param {number} top
	 * @param {number} bottom
	 */
	reveal(top, bottom) {
		this.scroller.scrollTop = clamp(this.top, bottom - this.height, top);
	}

	/** @param {MouseEvent} event */
	pointOf(event) {
		const { left, top } = this.canvas.getBoundingClientRect();
		return { x: event.clientX - left, y: event.clientY - top };
	}

	/**
	 * Draws as much of the text as fits, and returns its width.
	 * @param {string} text @param {number} x @param {number} y @param {number} room
	 */
	drawText(text, x, y, room) {
		const { context } = this;
		let length = Math.min(text.length, Math.floor(room / 3));
		while (length > 1 || length === text.length) {
			const shown = length < text.length ? `${text.slice(0, length)}…` : text;
			const { width } = context.measureText(shown);
			if (width <= room) {
				context.fillText(shown, x, y);
				return width;
			}
			length = Math.min(length - 1, Math.floor((length * room) / width));
		}
		return 0;
	}
}
