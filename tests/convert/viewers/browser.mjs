/** @file Drives a headless Chromium over its debugging pipe, with real pointer and key events. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";

const FLAGS = [
	"--headless",
	"--remote-debugging-pipe",
	"--disable-background-networking",
	"--disable-component-update",
	"--disable-quic",
	"--disable-sync",
	"--no-first-run",
	...(process.getuid() === 0 ? ["--no-sandbox"] : []),
];
const PATIENCE_MS = 60000;
const KEY_CODES = { Backspace: 8, Tab: 9, Enter: 13, Escape: 27, ArrowDown: 40, s: 83 };
export const CONTROL = 2;
export const SHIFT = 8;

export class Browser {
	/** Its files go in the working folder. */
	constructor(flags = ["--disable-gpu"]) {
		const folder = resolve(mkdtempSync("chromium-"));
		this.child = spawn("chromium", [...FLAGS, ...flags, `--user-data-dir=${folder}`], {
			stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
		});
		this.replies = new Map();
		this.lastId = 0;
		/** Exceptions, breaches of the security policy, and dialogs. */
		this.complaints = [];
		let partial = "";
		this.child.stdio[4].setEncoding("utf8").on("data", (text) => {
			const messages = (partial + text).split("\0");
			partial = messages.pop();
			messages.forEach((message) => this.receive(JSON.parse(message)));
		});
	}

	receive({ id, method, params, result, error }) {
		if (id) this.replies.get(id)(error ? Promise.reject(new Error(error.message)) : result);
		else if (/exceptionThrown|entryAdded|DialogOpening/.test(method))
			this.complaints.push(JSON.stringify(params));
	}

	send(method, params = {}) {
		const message = { id: ++this.lastId, method, params, sessionId: this.sessionId };
		this.child.stdio[3].write(`${JSON.stringify(message)}\0`);
		return new Promise((reply) => this.replies.set(message.id, reply));
	}

	async start({ width = 1280, height = 800, deviceScaleFactor = 1 } = {}) {
		const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
		const { sessionId } = await this.send("Target.attachToTarget", { targetId, flatten: true });
		this.sessionId = sessionId;
		for (const domain of ["Page", "Runtime", "Log"]) await this.send(`${domain}.enable`);
		const metrics = { width, height, deviceScaleFactor, mobile: false };
		await this.send("Emulation.setDeviceMetricsOverride", metrics);
	}

	async close() {
		this.sessionId = undefined;
		this.send("Browser.close");
		await once(this.child, "exit");
	}

	/** Runs a function in the page. */
	async call(action, ...values) {
		const { result, exceptionDetails } = await this.send("Runtime.evaluate", {
			expression: `(${action})(...${JSON.stringify(values)})`,
			awaitPromise: true,
			returnByValue: true,
		});
		if (exceptionDetails) throw new Error(result.description);
		return result.value;
	}

	/** Waits until the page has drawn what it was asked to. */
	settle() {
		return this.call(async () => {
			for (let i = 0; i < 2; i++) await new Promise(requestAnimationFrame);
		});
	}

	/** `isReady` runs in the page. */
	async open(path, isReady, hash = "") {
		await this.send("Page.navigate", { url: pathToFileURL(realpathSync(path)).href + hash });
		for (
			const deadline = Date.now() + PATIENCE_MS;
			!(await this.call(isReady));
			await sleep(10)
		)
			if (Date.now() > deadline) throw new Error(`${path} did not load: ${this.complaints}`);
		await this.settle();
	}

	/** The visible text of the first element that matches, or null if it is hidden. */
	text(selector) {
		return this.call((s) => {
			const element = document.querySelector(s);
			return element.checkVisibility() ? element.innerText : null;
		}, selector);
	}

	/** A point in an element. Each offset is in pixels, or below 1 is a share of the size. */
	point(selector, across = 0.5, down = 0.5) {
		return this.call(
			(s, dx, dy) => {
				const { x, y, width, height } = document.querySelector(s).getBoundingClientRect();
				return { x: x + dx * (dx < 1 ? width : 1), y: y + dy * (dy < 1 ? height : 1) };
			},
			selector,
			across,
			down,
		);
	}

	mouse(type, point, extra = { button: "left", clickCount: 1 }) {
		return this.send("Input.dispatchMouseEvent", { type, ...point, ...extra });
	}

	async hover(point) {
		await this.mouse("mouseMoved", await point, {});
	}

	/** Takes a point or a selector. */
	async click(target, modifiers = 0) {
		const point = await (typeof target === "string" ? this.point(target) : target);
		await this.mouse("mousePressed", { ...point, modifiers });
		await this.mouse("mouseReleased", { ...point, modifiers });
		await this.settle();
	}

	async drag(from, to) {
		await this.mouse("mousePressed", await from);
		await this.mouse("mouseMoved", await to, { button: "left", buttons: 1 });
		await this.mouse("mouseReleased", await to);
		await this.settle();
	}

	async press(keys, modifiers = 0) {
		for (const key of keys) {
			const event = { key, modifiers, windowsVirtualKeyCode: KEY_CODES[key] };
			const text = key === "Enter" ? "\r" : key.length === 1 ? key : undefined;
			await this.send("Input.dispatchKeyEvent", { type: "keyDown", text, ...event });
			await this.send("Input.dispatchKeyEvent", { type: "keyUp", ...event });
		}
		await this.settle();
	}

	async prefer(scheme) {
		const features = [{ name: "prefers-color-scheme", value: scheme }];
		await this.send("Emulation.setEmulatedMedia", { features });
		await this.settle();
	}

	async screenshot(path) {
		writeFileSync(path, (await this.send("Page.captureScreenshot")).data, "base64");
	}
}
