/**
 * @file The boxes of a flame graph as a tree, top-down or inverted. Children are found on demand,
 * so the work follows what is wide enough to see.
 */

/**
 * @typedef {object} FrameSource
 * @property {import("./profile.js").Profile["tree"]} tree
 * @property {import("./sums.js").Sums[]} sides One; or before and after, on a differential page.
 * @property {number} shown The side that gives the widths.
 * @property {boolean} inverted
 */

export class Frame {
	/**
	 * @param {FrameSource} source
	 * @param {?Frame} parent
	 * @param {number} func
	 */
	constructor(source, parent, func) {
		this.source = source;
		this.parent = parent;
		this.func = func;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		/** By side. */
		this.weights = source.sides.map(() => ({ period: 0, samples: 0 }));
		/** @type {number[]} What it sums: its own node, or inverted, those where stacks end. */
		this.nodes = [];
		/** @type {number[]} Inverted: for each of those, the caller that comes next. */
		this.callers = [];
		/** @type {?Frame[]} */
		this.foundChildren = null;
	}

	/** @param {FrameSource} source */
	static root(source) {
		const root = new Frame(source, null, 0);
		root.weights = source.sides.map((side) => side.whole);
		if (!source.inverted) root.nodes.push(0);
		for (let node = 1; source.inverted && node < source.tree.size; node++)
			if (source.sides.some((side) => side.self.samples[node])) root.nodes.push(node);
		root.callers = root.nodes;
		return root;
	}

	get period() {
		return this.weights[this.source.shown].period;
	}

	/** @param {number} node */
	include(node) {
		const { sides, inverted } = this.source;
		this.nodes.push(node);
		for (let i = 0; i < sides.length; i++) {
			const weights = inverted ? sides[i].self : sides[i].total;
			this.weights[i].period += weights.period[node];
			this.weights[i].samples += weights.samples[node];
		}
	}

	findCallees() {
		const { tree, sides, shown } = this.source;
		const callees = [];
		for (let node = tree.firstChild[this.nodes[0]]; node; node = tree.nextSibling[node]) {
			if (!sides[shown].total.period[node]) continue;
			const callee = new Frame(this.source, this, tree.func[node]);
			callee.include(node);
			callees.push(callee);
		}
		return callees;
	}

	findCallers() {
		const { tree } = this.source;
		/** @type {Map<number, Frame>} */
		const byFunction = new Map();
		this.callers.forEach((node, i) => {
			if (!node) return;
			const func = tree.func[node];
			let caller = byFunction.get(func);
			if (!caller) byFunction.set(func, (caller = new Frame(this.source, this, func)));
			caller.include(this.nodes[i]);
			caller.callers.push(tree.parent[node]);
		});
		return [...byFunction.values()].filter((caller) => caller.period);
	}

	/** @returns {Frame[]} The heaviest first. */
	children() {
		if (!this.foundChildren) {
			this.foundChildren = this.source.inverted ? this.findCallers() : this.findCallees();
			this.foundChildren.sort((a, b) => b.period - a.period || a.func - b.func);
		}
		return this.foundChildren;
	}

	/** @returns {Frame[]} From the root to this one. */
	path() {
		const path = [];
		for (let frame = /** @type {?Frame} */ (this); frame; frame = frame.parent)
			path.push(frame);
		return path.reverse();
	}

	/**
	 * The frame under this root that comes nearest to one of another tree.
	 * @param {Frame} other
	 */
	find(other) {
		/** @type {Frame} */
		let frame = this;
		for (const { func } of other.path().slice(1)) {
			const child = frame.children().find((candidate) => candidate.func === func);
			if (!child) break;
			frame = child;
		}
		return frame;
	}
}
