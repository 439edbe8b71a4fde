/**
 * @file Loads a file into speedscope and prints the milliseconds that it found in each stack.
 * Usage: node speedscope.mjs INDEX_HTML FILE
 */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { Browser, CONTROL } from "../convert/viewers/browser.mjs";

async function importAndExport(index, file) {
const call = [file, readFileSync(file, "base64")].map((text) => JSON.stringify(text));
writeFileSync("load.js", `speedscope.loadFileFromBase64(${call})`);

// It draws with WebGL.
const browser = new Browser(["--enable-unsafe-swiftshader"]);
await browser.start();
const hasLoaded = () => document.title.endsWith(" - speedscope");
await browser.open(index, hasLoaded, `#localProfilePath=${resolve("load.js")}`);
await browser.call(() => {
	window.exported = new Promise((take) => {
		URL.createObjectURL = (blob) => take(blob.text()) || "#";
	});
});
await browser.press(["s"], CONTROL);
const exported = JSON.parse(await browser.call(() => window.exported));
await browser.close();
return exported;
}

function printStacks({ shared, profiles }) {
const stacks = {};
for (const { events, unit } of profiles) {
	assert.equal(unit, "microseconds");
	const open = [];
	events.forEach(({ type, frame, at }, i) => {
		const spent = open.length && (at - events[i - 1].at) / 1000;
		if (spent) stacks[open.join(";")] = (stacks[open.join(";")] || 0) + spent;
		if (type === "O") open.push(shared.frames[frame].name);
		else open.pop();
	});
}
console.log(JSON.stringify(stacks));
}

importAndExport(...process.argv.slice(2)).then(printStacks);
