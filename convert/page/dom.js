/** @file Finding and making elements. Text from a trace only ever becomes a text node. */

/** @param {string} id */
export function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
	const element = document.createElement(tag);
	element.className = className;
	element.append(...children);
	return element;
}

/**
 * Tells a screen reader what a canvas shows at the keyboard's cursor.
 * @param {string} text
 */
export function announce(text) {
	byId("announcement").textContent = text;
}

/**
 * Runs the action for a key, if there is one, in place of the browser's.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions
 */
export function dispatchKey(event, actions) {
	const action = actions[event.key];
	if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
		event.preventDefault();
		event.stopPropagation();
		action();
	}
}

/**
 * Wraps work so that any number of requests run it once, before the next paint.
 * @param {() => void} work
 */
export function oncePerPaint(work) {
	let requested = false;
	return () => {
		if (requested) return;
		requested = true;
		requestAnimationFrame(() => {
			requested = false;
			work();
		});
	};
}
