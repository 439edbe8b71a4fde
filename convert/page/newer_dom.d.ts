// What browsers have, and the declarations of TypeScript 4.8 do not.

interface Window {
	DecompressionStream: new (format: "gzip") => TransformStream<Uint8Array, Uint8Array>;
}

interface CanvasPath {
	roundRect(x: number, y: number, width: number, height: number, radius: number): void;
}
