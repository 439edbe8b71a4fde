/** @file Reads the data that convert/page/page.c wrote into the page. */

/**
 * @typedef {object} Header
 * @property {string} title
 * @property {string[]} caveats
 * @property {boolean} isDiff Then its events are before and after, and tracks have only `event`.
 * @property {{self: number[], total: number[], nodes: number[]}} [beyondNoise] On such a page, the
 * functions and nodes that changed by more than noise. Function 0 stands for the whole.
 * @property {{host: ?string, command: ?string, startedMs: number}[]} traces
 * @property {{name: string, unit: string}[]} events
 * @property {TrackHeader[]} tracks
 * @property {[name: string, binary: string, kind: number, label?: string][]} functions
 * @property {number} nodeCount
 * @property {number} entryCount
 * @property {number} slotNs
 * @property {number} slotCount
 *
 * @typedef {object} TrackHeader
 * @property {number} event
 * @property {number} thread Unique, unlike `tid`.
 * @property {number} process Unique, unlike `pid`.
 * @property {number} pid
 * @property {number} tid
 * @property {string} name
 * @property {string} processName
 * @property {boolean} [hasWaits] Each entry lasts for its period, which is in nanoseconds.
 *
 * @typedef {TrackHeader & {start: number, end: number, period: number}} Track With its entries.
 * @typedef {{name: string, binary: string, kind: number, label: string}} Func The label is shorter.
 * @typedef {{from: number, to: number}} SlotRange `to` is not included.
 */

const ENTRY_HAS_COUNT = 1;
const ENTRY_HAS_PERIOD = 2;
const ENTRY_FLAG_BITS = 2;

/** @param {string} base64 */
export async function unpack(base64) {
	const text = atob(base64);
	const packed = new Uint8Array(text.length);
	for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
	const stream = new Blob([packed]).stream().pipeThrough(new window.DecompressionStream("gzip"));
	return new Uint8Array(await new Response(stream).arrayBuffer());
}

class Varints {
	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		this.bytes = bytes;
		this.at = 0;
	}

	/** Multiplies, since a shift would keep only 32 bits. */
	next() {
		let byte = this.bytes[this.at++];
		let value = byte & 127;
		for (let scale = 128; byte > 127; scale *= 128) {
			byte = this.bytes[this.at++];
			value += (byte & 127) * scale;
		}
		return value;
	}
}

/** Node 0 is the root, and a parent's number is less than its child's. */
class CallTree {
	/** @param {Varints} input @param {Header} header */
	constructor(input, { nodeCount, functions }) {
		this.size = nodeCount;
		this.parent = new Uint32Array(nodeCount);
		this.func = new Uint32Array(nodeCount);
		this.firstChild = new Uint32Array(nodeCount);
		this.nextSibling = new Uint32Array(nodeCount);
		/** 1 where a node's function is among its callers. */
		this.reentered = new Uint8Array(nodeCount);
		for (let node = 1; node < nodeCount; node++) {
			const parent = node - input.next();
			this.parent[node] = parent;
			this.func[node] = input.next();
			this.nextSibling[node] = this.firstChild[parent];
			this.firstChild[parent] = node;
		}
		this.markReentries(functions.length);
	}

	/** @param {number} functionCount */
	markReentries(functionCount) {
		const active = new Uint32Array(functionCount);
		for (let node = this.firstChild[0]; node;) {
			this.reentered[node] = Number(active[this.func[node]]++ > 0);
			let next = this.firstChild[node];
			for (; node && !next; node = this.parent[node]) {
				active[this.func[node]]--;
				next = this.nextSibling[node];
			}
			node = next;
		}
	}
}

export class Profile {
	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		const headerSize = bytes.indexOf(0);
		/** @type {Header} */
		this.header = JSON.parse(new TextDecoder().decode(bytes.subarray(0, headerSize)));
		/** @type {Func[]} */
		this.functions = this.header.functions.map(([name, binary, kind, label = name]) => ({
			name,
			binary,
			kind,
			label,
		}));
		const { beyondNoise = { self: [], total: [], nodes: [] } } = this.header;
		const { self, total, nodes } = beyondNoise;
		this.beyondNoise = { self: new Set(self), total: new Set(total), nodes: new Set(nodes) };
		const input = new Varints(bytes.subarray(headerSize + 1));
		this.tree = new CallTree(input, this.header);
		this.kindOfNode = Uint8Array.from(this.tree.func, (func) => this.functions[func].kind);

		// The entries, as columns.
		this.slot = new Uint32Array(this.header.entryCount);
		this.node = new Uint32Array(this.header.entryCount);
		this.samples = new Uint32Array(this.header.entryCount);
		this.period = new Float64Array(this.header.entryCount);
		this.tracks = this.readTracks(input);
	}

	/** @param {Varints} input @returns {Track[]} */
	readTracks(input) {
		let at = 0;
		let samplePeriod = 0;
		return this.header.tracks.map((track) => {
			const start = at;
			let sum = 0;
			for (let slot = 0, node; (node = input.next()); at++) {
				const head = input.next();
				const samples = head & ENTRY_HAS_COUNT ? input.next() : 1;
				const period = head & ENTRY_HAS_PERIOD ? input.next() : samples * samplePeriod;
				if (head & ENTRY_HAS_PERIOD) samplePeriod = samples && Math.floor(period / samples);
				slot += head >>> ENTRY_FLAG_BITS;
				this.slot[at] = slot;
				this.node[at] = node - 1;
				this.samples[at] = samples;
				this.period[at] = period;
				sum += period;
			}
			return { ...track, start, end: at, period: sum };
		});
	}

	/** @param {number} event */
	tracksOf(event) {
		return this.tracks.filter((track) => track.event === event);
	}

	/** @returns {SlotRange} */
	wholeRange() {
		return { from: 0, to: this.header.slotCount };
	}

	/**
	 * The first of a track's entries that can reach into a range, and the one after the last.
	 * @param {Track} track
	 * @param {SlotRange} range
	 */
	entriesIn(track, { from, to }) {
		let start = this.firstEntryFrom(track, from);
		if (track.hasWaits && start > track.start)
			start = this.firstEntryFrom(track, this.slot[start - 1]);
		return [start, this.firstEntryFrom(track, to)];
	}

	/** @param {Track} track @param {number} slot */
	firstEntryFrom(track, slot) {
		let { start: low, end: high } = track;
		while (low < high) {
			const middle = (low + high) >>> 1;
			if (this.slot[middle] < slot) low = middle + 1;
			else high = middle;
		}
		return low;
	}

	/**
	 * How much of a wait falls in a range.
	 * @param {number} entry
	 * @param {SlotRange} range
	 */
	waitIn(entry, { from, to }) {
		const [opens, closes] = [from, to].map(
			(slot) => (slot - this.slot[entry]) * this.header.slotNs,
		);
		return Math.max(0, Math.min(this.period[entry], closes) - Math.max(0, opens));
	}
}
