// Parses, serialises, compresses and sorts, for the seconds given.
import { deflateSync } from "node:zlib";

const end = Number(process.argv[2]) * 1e6;
while (process.cpuUsage().user < end) {
	const rows = Array.from({ length: 2000 }, (_, id) => ({ id, name: `item ${(id * 7919) % 1000}` }));
	const text = JSON.stringify(rows);
	deflateSync(text);
	text.match(/item \d+/g).sort();
	new Map(JSON.parse(text).map((row) => [row.name, row]));
}
