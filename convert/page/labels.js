/** @file The parts of a function's label that may be left out where there is little room. */

/**
 * Splits a label into its packages, namespaces and classes, each with its separator, and the rest.
 * @param {{label: string, binary: string}} func
 */
export function labelParts({ label, binary }) {
	// The dots of an overload's parameters or of a file's name end no scope.
	const scope = binary === "[java]" || binary === "[python]" ? /[^.(@]+\./gy : /.*?::/gy;
	const scopes = label.match(scope) || [];
	return [...scopes, label.slice(scopes.join("").length)];
}
