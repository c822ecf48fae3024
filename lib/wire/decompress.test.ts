import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { deflateRawSync, deflateSync } from "node:zlib";
import { expect, test } from "vitest";
import { zstdOf } from "../../test/helpers/zstd.ts";
import { decompressed } from "./decompress.ts";

const TEXT = "data: fièvre\n\n".repeat(50);
/** TEXT, as the zstd program compresses it. */
const ZSTD = Buffer.from("KLUv/QRYtQAAeGRhdGE6IGZpw6h2cmUKCgEA3KSaddXRsZc=", "base64");
const byBytes = (bytes) => Readable.from([...bytes].map((byte) => Buffer.of(byte)));

test.for([
  ["deflate", deflateSync(TEXT)],
  ["deflate", deflateRawSync(TEXT)],
  ["zstd", ZSTD],
  ["zstd", zstdOf(TEXT)],
  ["zstd, deflate", deflateRawSync(ZSTD)],
])("%s is read, however it is cut up", async ([coding, bytes]) => {
  expect(await text(decompressed(Readable.from([bytes]), coding))).toBe(TEXT);
  expect(await text(decompressed(byBytes(bytes), coding))).toBe(TEXT);
});

test.for([
  ["is no zstd", Buffer.from("plain\0text, and long enough to have a header"), /invalid zstd/],
  ["asks for a window of 1 GiB", Buffer.from("28b52ffd00a0090000ff", "hex"), /window/],
])("a body that %s is refused", ([, bytes, cause]) =>
  expect(text(decompressed(Readable.from([bytes]), "zstd"))).rejects.toThrow(cause),
);
