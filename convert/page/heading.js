/** @file What frames the views: the title, facts about the recording, caveats, legend and theme. */
import { byId, make } from "./dom.js";
import { CHANGES, KINDS, isDark, solidColour } from "./palette.js";

/** @param {import("./profile.js").Header} header */
function factsOf({ isDiff, events, traces }) {
	if (isDiff) return `${events[0].name} → ${events[1].name}`;
	if (traces.length > 1) return `${traces.length} traces, each timed from its first sample`;
	const [{ host, startedMs, command }] = traces;
	const started =
		startedMs && `${new Date(startedMs).toISOString().slice(0, 16).replace("T", " ")} UTC`;
	return [host, started, command].filter(Boolean).join(" · ");
}

/** @param {import("./profile.js").Header} header */
export function showHeading(header) {
	document.title = `${header.title} · xtr`;
	byId("title").textContent = header.title;
	byId("facts").textContent = byId("facts").title = factsOf(header);
	for (const caveat of header.caveats) byId("caveats").append(make("li", "", caveat));
	header.events.forEach(({ name }, index) =>
		byId("event").append(
			make("option", "", header.isDiff ? `Widths ${index ? "after" : "before"}` : name),
		),
	);
}

/** @param {import("./profile.js").Profile} profile */
export function showLegend({ header, functions }) {
	const present = new Set(functions.slice(1).map((func) => func.kind));
	const tints = header.isDiff
		? Object.values(CHANGES)
		: KINDS.filter((_, kind) => present.has(kind));
	byId("legend").replaceChildren(
		...tints.map((tint) => {
			const dot = make("i", "dot");
			dot.style.background = solidColour(tint);
			return make("span", "", dot, tint.name);
		}),
	);
}

/**
 * Follows the system's theme until the button overrides it.
 * @param {() => void} onChange
 */
export function followTheme(onChange) {
	const system = matchMedia("(prefers-color-scheme: dark)");
	const apply = (/** @type {boolean} */ dark) => {
		document.documentElement.dataset.theme = dark ? "dark" : "light";
		onChange();
	};
	system.addEventListener("change", () => apply(system.matches));
	byId("theme").addEventListener("click", () => apply(!isDark()));
	apply(system.matches);
}
