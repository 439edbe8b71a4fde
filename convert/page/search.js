/** @file Which functions a search finds. */

/**
 * Plain text is sought in names and binaries, in any case. `/text/` is a pattern for names.
 * Plain text finds template arguments that a label hides only if it has a `<`: else `alloc` would
 * find every container.
 * @param {import("./profile.js").Func[]} functions
 * @param {string} query
 * @returns {?Uint8Array} By function; null if there is no query.
 */
export function searchFunctions(functions, query) {
	if (!query) return null;
	const pattern = parsePattern(query);
	const text = query.toLowerCase();
	return Uint8Array.from(functions, ({ name, label, binary }) =>
		Number(
			pattern
				? pattern.test(name)
				: `${text.includes("<") ? name : label}\0${binary}`.toLowerCase().includes(text),
		),
	);
}

/** @param {string} query */
function parsePattern(query) {
	const between = /^\/(.+)\/$/.exec(query);
	try {
		return between && new RegExp(between[1]);
	} catch {
		return null;
	}
}
