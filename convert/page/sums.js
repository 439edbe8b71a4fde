/** @file Totals over the chosen tracks and time range, by node and by function. */

export class Weights {
	/** @param {number} size */
	constructor(size) {
		this.period = new Float64Array(size);
		this.samples = new Float64Array(size);
	}

	/** @param {number} index @param {Weights} source @param {number} sourceIndex */
	add(index, source, sourceIndex) {
		this.period[index] += source.period[sourceIndex];
		this.samples[index] += source.samples[sourceIndex];
	}

	/** @param {number} index @returns {import("./numbers.js").Weight} */
	at(index) {
		return { period: this.period[index], samples: this.samples[index] };
	}
}

export class Sums {
	/**
	 * @param {import("./profile.js").Profile} profile
	 * @param {import("./profile.js").Track[]} tracks
	 * @param {import("./profile.js").SlotRange} range
	 */
	constructor(profile, tracks, range) {
		const { tree } = profile;
		this.self = new Weights(tree.size);
		this.total = new Weights(tree.size);
		this.functionSelf = new Weights(profile.functions.length);
		/** A recursive function counts once in a stack. */
		this.functionTotal = new Weights(profile.functions.length);

		for (const track of tracks) {
			const [start, end] = profile.entriesIn(track, range);
			for (let i = start; i < end; i++) {
				const period = track.hasWaits ? profile.waitIn(i, range) : profile.period[i];
				if (track.hasWaits && !period) continue;
				this.self.period[profile.node[i]] += period;
				this.self.samples[profile.node[i]] += profile.samples[i];
			}
		}
		this.total.period.set(this.self.period);
		this.total.samples.set(this.self.samples);
		for (let node = tree.size - 1; node > 0; node--) {
			if (!this.total.samples[node]) continue;
			this.total.add(tree.parent[node], this.total, node);
			this.functionSelf.add(tree.func[node], this.self, node);
			if (!tree.reentered[node]) this.functionTotal.add(tree.func[node], this.total, node);
		}
		this.whole = this.total.at(0);
	}
}

/**
 * The period of the stacks that hold any of some functions.
 * @param {import("./profile.js").Profile} profile
 * @param {Sums} sums
 * @param {Uint8Array} marked By function.
 */
export function periodUnder({ tree }, sums, marked) {
	const covered = new Uint8Array(tree.size);
	let period = 0;
	for (let node = 1; node < tree.size; node++) {
		covered[node] = covered[tree.parent[node]] | marked[tree.func[node]];
		if (covered[node]) period += sums.self.period[node];
	}
	return period;
}
