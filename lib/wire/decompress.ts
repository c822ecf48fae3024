import { pipeline, type Readable, Transform } from "node:stream";
import { constants, createBrotliDecompress, createUnzip } from "node:zlib";
import { Decompress } from "fzstd";
import { messageOf } from "../basics/setup-error.ts";
import { LIMITS } from "./limits.ts";

/** The most content codings on one body. Each one multiplies the size that a few bytes can expand to. */
const MOST_CODINGS = 3;

/** An error with zlib's code for bad data, so that a reader can tell it from a broken connection. */
const undecodable = (why: string): Error => Object.assign(new Error(why), { code: "Z_DATA_ERROR" });

// A flush at the end lets a truncated body show as what it is: a stream without its ending.
const unzip = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
const unbrotli = (): Transform => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH });

/** Some servers send `deflate` without zlib's header. With one put in front, the same decoder reads both. */
function withZlibHeader(): Transform {
  let isFirst = true;
  return new Transform({
    transform(chunk: Buffer, _, done) {
      const isRaw = isFirst && ((chunk[0] ?? 0) & 0x0f) !== 8 && chunk[0] !== 0x1f;
      isFirst = false;
      done(null, isRaw ? Buffer.concat([Buffer.of(0x78, 0x9c), chunk]) : chunk);
    },
  });
}

/** Four bytes of zstd can become 128 KiB, so it is fed in slices, and no further once a body is past the limit. */
const ZSTD_SLICE = 256;

/** The window that a frame's header asks the decoder to set aside. RFC 8878, section 3.1.1.1. */
function zstdWindow(head: Buffer): number {
  const [flags = 0, descriptor = 0] = head.subarray(4);
  if (!(flags & 0x20)) return 2 ** (10 + (descriptor >> 3));
  return flags >= 0x80 && head.length >= 9 ? head.readUInt32LE(5) : 0;
}

/** Node 20 has no zstd. A body that stops short gives what it has, as with the others. */
function unzstd(): Transform {
  let [head, size] = [Buffer.of(), 0];
  const zstd = new Decompress((part) => {
    size += part.length;
    if (part.length > 0) decoder.push(Buffer.from(part));
  });
  const decoder = new Transform({
    transform(chunk: Buffer, _, done) {
      if (head.length < 9) head = Buffer.concat([head, chunk.subarray(0, 9)]);
      if (zstdWindow(head) > LIMITS.bodyBytes)
        return done(undecodable("its zstd window is larger than a body may be"));
      try {
        for (let at = 0; at < chunk.length && size <= LIMITS.bodyBytes; at += ZSTD_SLICE)
          zstd.push(chunk.subarray(at, at + ZSTD_SLICE));
      } catch (error) {
        return done(undecodable(messageOf(error)));
      }
      done();
    },
  });
  return decoder;
}

const DECODERS = new Map<string, (() => Transform) | (() => Transform)[]>([
  ["gzip", unzip],
  ["x-gzip", unzip],
  ["deflate", [unzip, withZlibHeader]],
  ["br", unbrotli],
  ["zstd", unzstd],
]);

/** Codings that are known and cannot be undone here. */
const UNREADABLE = /^((x-)?compress|dcb|dcz)$/;

/**
 * What undoes each coding of `Content-Encoding`, the last first, or in words why the list cannot be undone. A word that
 * is unknown, such as `none`, is ignored as fetch ignores it, unless the request `offered` it in `Accept-Encoding`.
 */
export function decodersOf(header: string, offered = ""): (() => Transform)[] | string {
  const codings = header.toLowerCase().split(/\s*,\s*/);
  const known = codings.filter((coding) => DECODERS.has(coding));
  const unreadable = codings.find((coding) => UNREADABLE.test(coding));
  if (unreadable) return `the suite does not read ${unreadable}`;
  const offers = offered
    .toLowerCase()
    .match(/[\w-]+/g)
    ?.filter((it) => it !== "identity" && !DECODERS.has(it));
  if (offers?.some((it) => codings.includes(it))) return "the suite does not read its content coding";
  if (known.length > MOST_CODINGS) return `it has more than ${MOST_CODINGS} content codings`;
  return known.flatMap((coding) => DECODERS.get(coding) ?? []).reverse();
}

/** Throws when the codings cannot be undone. */
export function decompressed(body: Readable, header = ""): Readable {
  const decoders = decodersOf(header);
  if (typeof decoders === "string") throw undecodable(decoders);
  // Errors reach the reader through the stream that it iterates.
  return decoders.reduce((coded, decoder) => pipeline(coded, decoder(), () => {}), body);
}
