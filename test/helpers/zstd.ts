/** A zstd frame that holds the text in one uncompressed block, since Node 20 cannot write zstd. Up to 128 KiB. */
export function zstdOf(text) {
  const bytes = Buffer.from(text);
  const block = Buffer.alloc(3);
  block.writeUIntLE((bytes.length << 3) | 1, 0, 3);
  return Buffer.concat([Buffer.from("28b52ffd0038", "hex"), block, bytes]);
}
