import { pipeline, type Readable, type Transform } from "node:stream";
import { constants, createBrotliDecompress, createUnzip } from "node:zlib";

/** Each layer multiplies what a few bytes can become. */
const MOST_CODINGS = 3;

// A flush at the end lets a truncated body show as what it is: a stream without its ending.
const unzip = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
const DECODERS = new Map([
  ["gzip", unzip],
  ["x-gzip", unzip],
  ["deflate", unzip],
  ["br", () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })],
]);

/** Codings that are known and cannot be undone here. Any other word, such as `none`, is ignored, as fetch ignores it. */
const UNREADABLE = /^(zstd|(x-)?compress)$/;

/** What undoes each coding of `Content-Encoding`, the last first, or in words why the list cannot be undone. */
export function decodersOf(header: string): (() => Transform)[] | string {
  const codings = header.toLowerCase().split(/\s*,\s*/);
  const decoders = codings.flatMap((coding) => DECODERS.get(coding) ?? []).reverse();
  const unreadable = codings.find((coding) => UNREADABLE.test(coding));
  if (unreadable) return `the suite does not read ${unreadable}`;
  return decoders.length > MOST_CODINGS ? `it has more than ${MOST_CODINGS} content codings` : decoders;
}

/** `refuse` is told of codings that cannot be undone. */
export function decompressed(body: Readable, header = "", refuse?: (why: string) => void): Readable {
  const decoders = decodersOf(header);
  if (typeof decoders === "string") {
    refuse?.(decoders);
    return body;
  }
  // Errors reach the reader through the stream that it iterates.
  return decoders.reduce((coded, decoder) => pipeline(coded, decoder(), () => {}), body);
}
