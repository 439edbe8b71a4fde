/** @file Which functions a search finds. */

/**
 * Plain text is sought in names and binaries, in any case. `/text/` is a pattern for names.
 * @param {import("./profile.js").Func[]} functions
 * @param {string} query
 * @returns {?Uint8Array} By function; null if there is no query.
 */
export function searchFunctions(functions, query) {
	if (!query) return null;
	const pattern = parsePattern(query);
	const text = query.toLowerCase();
	return Uint8Array.from(functions, ({ name, binary }) =>
		Number(
			pattern
				? pattern.test(name)
				: name.toLowerCase().includes(text) || binary.toLowerCase().includes(text),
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
