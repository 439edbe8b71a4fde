/** @file The rows of the timeline: tracks in groups, and what each group did over time. */
import { formatCounted } from "./numbers.js";
import { KINDS } from "./palette.js";

/**
 * @typedef {import("./profile.js").Track} Track
 * @typedef {"thread" | "process" | "name"} Grouping
 * @typedef {{periods: Float64Array, peak: number}} Graph By bin, then by kind.
 */

/** Fewer samples than this in a bin would draw chance more than load. */
const SAMPLES_PER_BIN = 24;
const FEWEST_BINS = 48;

export class Lane {
	/** @param {string} name @param {string} detail @param {Track[]} tracks */
	constructor(name, detail, tracks) {
		this.name = name;
		this.detail = detail;
		this.tracks = tracks;
		this.period = tracks.reduce((sum, track) => sum + track.period, 0);
		/** @type {?{key: string, graph: Graph}} */
		this.drawn = null;
	}

	/**
	 * @param {import("./profile.js").Profile} profile
	 * @param {import("./profile.js").SlotRange} view
	 * @param {number} slotsPerBin
	 * @returns {Graph}
	 */
	graph(profile, view, slotsPerBin) {
		const key = `${view.from} ${view.to} ${slotsPerBin}`;
		if (this.drawn && this.drawn.key === key) return this.drawn.graph;
		const bins = Math.ceil((view.to - view.from) / slotsPerBin);
		const periods = new Float64Array(bins * KINDS.length);
		const sums = new Float64Array(bins);
		/** @type {(bin: number, kind: number, period: number) => void} */
		const add = (bin, kind, period) => {
			periods[bin * KINDS.length + kind] += period;
			sums[bin] += period;
		};
		for (const track of this.tracks) {
			const [start, end] = profile.entriesIn(track, view);
			for (let i = start; i < end; i++) {
				const kind = profile.kindOfNode[profile.node[i]];
				const first = Math.floor(Math.max(0, profile.slot[i] - view.from) / slotsPerBin);
				if (!track.hasWaits) add(first, kind, profile.period[i]);
				for (let bin = first; track.hasWaits && bin < bins; bin++) {
					const from = view.from + bin * slotsPerBin;
					const part = profile.waitIn(i, { from, to: from + slotsPerBin });
					if (!part) break;
					add(bin, kind, part);
				}
			}
		}
		this.drawn = { key, graph: { periods, peak: Math.max(...sums) } };
		return this.drawn.graph;
	}

	/**
	 * The bin width that suits this lane's samples.
	 * @param {import("./profile.js").Profile} profile
	 * @param {import("./profile.js").SlotRange} view
	 * @param {number} mostBins
	 */
	slotsPerBin(profile, view, mostBins) {
		let entries = 0;
		for (const track of this.tracks) {
			const [start, end] = profile.entriesIn(track, view);
			entries += track.hasWaits ? Infinity : end - start;
		}
		return Math.ceil(
			(view.to - view.from) /
				Math.min(mostBins, Math.max(FEWEST_BINS, entries / SAMPLES_PER_BIN)),
		);
	}
}

/**
 * @typedef {{key: (track: Track) => number | string, lane: (tracks: Track[]) => Lane}} Grouper
 * @type {Record<Grouping, Grouper>}
 */
const GROUPINGS = {
	thread: {
		key: (track) => track.thread,
		lane: (tracks) => new Lane(tracks[0].name, `${tracks[0].tid}`, tracks),
	},
	process: {
		key: (track) => track.process,
		lane: (tracks) => new Lane(tracks[0].processName, `${tracks[0].pid}`, tracks),
	},
	name: {
		key: (track) => track.name,
		lane: (tracks) => new Lane(tracks[0].name, `×${tracks.length}`, tracks),
	},
};

/**
 * A lane of all the tracks, then one for each group, the busiest first.
 * @param {Track[]} tracks
 * @param {Grouping} grouping
 */
export function makeLanes(tracks, grouping) {
	const { key, lane } = GROUPINGS[grouping];
	/** @type {Map<number | string, Track[]>} */
	const groups = new Map();
	for (const track of tracks) {
		const group = groups.get(key(track)) || [];
		group.push(track);
		groups.set(key(track), group);
	}
	const lanes = [...groups.values()].map(lane).sort((a, b) => b.period - a.period);
	return [new Lane("All", formatCounted(tracks.length, "thread"), tracks), ...lanes];
}
