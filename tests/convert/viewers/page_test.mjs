/** @file Uses the pages that html.bats made in the working folder, as a reader would. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, before, test } from "node:test";
import { Browser, CONTROL, SHIFT } from "./browser.mjs";

const { HOSTILE } = process.env;
const LABEL_WIDTH = 240;
const browser = new Browser();

before(() => browser.start());
after(() => browser.close());
afterEach(() => assert.deepEqual(browser.complaints.splice(0), []));

const open = (path) =>
	browser.open(path, () => /ready|message/.test(document.body && document.body.dataset.state));
const frame = (depth, across) => browser.point("#flame canvas", across, 20 * depth + 10);
const lane = (index) => browser.point("#timeline canvas", 40, 22 * index + 30);
const samples = async () => (await browser.text("#weight")).split(" ")[0];
const tooltip = async () => (await browser.text("#tooltip")).replace(/\s+/g, " ").trim();

async function describe(point) {
	await browser.hover(point);
	return tooltip();
}

async function moment(share) {
	const start = await browser.point("#timeline canvas", LABEL_WIDTH, 30);
	const end = await browser.point("#timeline canvas", 0.9999, 30);
	return { x: start.x + share * (end.x - start.x), y: start.y };
}

const rows = () =>
	browser.call(() =>
		[...document.querySelectorAll("#functions tr")].map(({ cells }) =>
			[cells[0], cells[1], cells[2].querySelector(".name")]
				.map((cell) => cell.textContent)
				.join("|"),
		),
	);

test("totals are exact, recursion counts once, and losses are told", async () => {
	await open("shop.html");
	assert.equal(await browser.text("#title"), "shop");
	assert.equal(await browser.text("#weight"), "1,250 samples · 1.25 s");
	assert.match(await browser.text("#caveats"), /lost 7 samples or other records/);
	assert.deepEqual(await rows(), [
		"48.0%|48.0%|checksum",
		"32.0%|32.0%|store",
		`20.0%|20.0%|${HOSTILE}`,
		"|100.0%|main",
		"|80.0%|serve",
		"|48.0%|parse",
		"|32.0%|walk",
	]);
	assert.equal(await browser.call(() => document.querySelectorAll("b").length), 0);
	assert.match(await describe(frame(2, 0.9)), /^<\/script><b>"x'; =1\+1 scripted Total 20.0%/);
});

test("merged inputs are weighed by their rates", async () => {
	await open("rates.html");
	assert.deepEqual(await rows(), ["75.0%|75.0%|slow", "25.0%|25.0%|fast"]);
});

test("a heading sorts the table, and a row lights up its function", async () => {
	await open("shop.html");
	await browser.click("#columns th:nth-child(2) button");
	assert.equal((await rows())[0], "|100.0%|main");
	await browser.click("#columns th:nth-child(3) button");
	await browser.click("#columns th:nth-child(3) button");
	assert.equal((await rows())[0], "|32.0%|walk");
	await browser.click("#functions tr");
	assert.equal(await browser.text("#matched"), "32.0% matched");
});

test("a click zooms, and inverting starts from where stacks end", async () => {
	await open("shop.html");
	assert.match(await describe(frame(3, 0.1)), /^parse scripted Total 48.0% 600 ms 600 samples/);
	await browser.click(frame(3, 0.6));
	assert.match(await describe(frame(6, 0.05)), /^store .* Self 32.0%/);
	await browser.click("#unzoom");
	assert.match(await describe(frame(3, 0.1)), /^parse/);
	await browser.click("#invert");
	assert.match(await describe(frame(1, 0.1)), /^checksum scripted Total 48.0%/);
	assert.match(await describe(frame(2, 0.6)), /^walk scripted Total 32.0%/);
});

test("search takes text or a pattern, and counts a stack once", async () => {
	await open("shop.html");
	await browser.press("/WALK");
	assert.equal(await browser.text("#matched"), "32.0% matched");
	assert.deepEqual(await rows(), ["|32.0%|walk"]);
	await browser.press(["Escape", ..."/^(parse|serve)$/"]);
	assert.equal(await browser.text("#matched"), "80.0% matched");
});

test("dragging selects a time range, and names select threads", async () => {
	await open("shop.html");
	await browser.drag(moment(0.9), moment(0.7));
	assert.ok(Math.abs((await samples()) - 200) <= 2);
	assert.equal((await rows())[0], "100.0%|100.0%|store");
	await browser.click("#magnify");
	await browser.drag(moment(0.25), moment(0.75));
	assert.ok(Math.abs((await samples()) - 100) <= 2);
	await browser.click("#unselect");
	await browser.click(lane(2));
	assert.equal(await samples(), "250");
	await browser.click(lane(1), CONTROL);
	assert.equal(await samples(), "1,250");
});

test("the keyboard reaches events, ranges, threads and frames", async () => {
	await open("shop.html");
	await browser.press(["Tab", "ArrowDown"]);
	assert.equal(await browser.text("#weight"), "40 samples · 200");
	await open("shop.html");
	await browser.press([...Array(5).fill("Tab"), "ArrowRight"]);
	await browser.press(["ArrowRight"], SHIFT);
	assert.equal(await samples(), "200");
	await browser.press(["Escape", "ArrowDown", "Enter"]);
	assert.equal(await samples(), "1,000");
	await browser.press(["Tab", "Tab", "Tab", ...Array(3).fill("ArrowDown"), "ArrowRight"]);
	assert.match(await tooltip(), /^walk scripted Total 40.0%/);
	await browser.press(["Enter"]);
	assert.equal(await browser.text("#unzoom"), "Reset zoom");
});

test("the theme follows the system until the button is used", async () => {
	const background = () => browser.call(() => getComputedStyle(document.body).backgroundColor);
	await open("shop.html");
	await browser.prefer("light");
	const light = await background();
	await browser.prefer("dark");
	assert.notEqual(await background(), light);
	await browser.click("#theme");
	assert.equal(await background(), light);
});

test("thousands of threads start out grouped by name", async () => {
	await open("crowd.html");
	await browser.click(lane(1));
	assert.match(await browser.text("#selection"), /^3,000 threads/);
	assert.equal(await samples(), "3,000");
});

test("a page says when its trace was cut, has no samples, or was itself cut", async () => {
	await open("cut.html");
	assert.match(await browser.text("#caveats"), /cut\.data is incomplete/);
	await open("empty.html");
	assert.equal(await browser.text("#message"), "There are no samples to show.");
	await open("half.html");
	assert.match(await browser.text("#message"), /^This page is incomplete/);
});

test("the differential page shows what changed", async () => {
	await open("diff.html");
	assert.equal((await rows())[0], "+300 ms|+300 ms|checksum");
	assert.match(await describe(frame(3, 0.1)), /^parse .* 600 ms .* 900 ms .* \+50.0% \+300 ms$/);
	assert.match(await describe(frame(3, 0.7)), /^walk .* within noise$/);
	const grew = () => document.querySelectorAll("#functions td:first-child.grew").length;
	assert.equal(await browser.call(grew), 1);
	await browser.click("#invert");
	assert.match(await describe(frame(1, 0.1)), /^checksum .* \+300 ms$/);
	assert.match(await describe(frame(1, 0.7)), /^store .* within noise$/);
});

test("a label gives way at the scopes of its own language", async () => {
	const source = readFileSync(new URL("../../../convert/page/labels.js", import.meta.url));
	const { labelParts } = await import(`data:text/javascript;base64,${source.toString("base64")}`);
	const split = (label, binary) => labelParts({ label, binary }).join(" ");
	assert.equal(split("java.util.Map$Entry.get", "[java]"), "java. util. Map$Entry. get");
	assert.equal(split("a.B.put(java.lang.String)", "[java]"), "a. B. put(java.lang.String)");
	assert.equal(split("Parser.parse@store/app.py", "[python]"), "Parser. parse@store/app.py");
	assert.equal(split("std::vector::at", "shop"), "std:: vector:: at");
	assert.equal(split("checksum.part.0", "shop"), "checksum.part.0");
});
