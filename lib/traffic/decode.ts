import type { Transform } from "node:stream";
import { messageOf } from "../basics/setup-error.ts";
import type { Chunk, RecordedResponse } from "../model/runs/exchange.ts";
import { decodersOf } from "../wire/decompress.ts";
import { LIMITS } from "../wire/limits.ts";
import type { Overheard } from "../wire/route.ts";

/**
 * The exchange with its body decompressed. Each part keeps the arrival time of its last compressed bytes, so buffering
 * caused by compression still shows.
 */
export async function decoded(exchange: Overheard): Promise<Overheard> {
  const { response, ending } = exchange;
  const coding = response?.headers["content-encoding"];
  if (!response || !coding || response.body.length === 0) return exchange;
  let { body, chunks } = response;
  try {
    const decoders = decodersOf(coding, exchange.request.headers["accept-encoding"]);
    if (typeof decoders === "string") return withoutBody(exchange, decoders);
    for (const decoder of decoders) ({ body, chunks } = await through(decoder(), body, chunks));
    return { ...exchange, response: { ...response, body, chunks } };
  } catch (error) {
    return {
      ...withoutBody(exchange, ""),
      ending: { kind: "garbled", at: ending.at, detail: messageOf(error) },
    };
  }
}

function through(
  decoder: Transform,
  body: Buffer,
  chunks: Chunk[],
): Promise<Pick<RecordedResponse, "body" | "chunks">> {
  const [parts, made]: [Buffer[], Chunk[]] = [[], []];
  let [next, size] = [0, 0];
  return new Promise((resolve, reject) => {
    const feed = (): void => {
      const chunk = chunks[next++];
      if (chunk)
        decoder.write(body.subarray(chunks[next - 2]?.end ?? 0, chunk.end), (error) => error || feed());
      else decoder.end();
    };
    decoder.on("error", reject).on("close", () => resolve({ body: Buffer.concat(parts), chunks: made }));
    decoder.on("data", (part: Buffer) => {
      parts.push(part);
      size += part.length;
      made.push({ at: (chunks[next - 1] ?? chunks.at(-1))?.at ?? 0, end: size });
      if (size > LIMITS.bodyBytes) decoder.destroy();
    });
    feed();
  });
}

/** The exchange without its response's body. Its status and headers are still judged. */
export function withoutBody(exchange: Overheard, why: string): Overheard {
  const { response, ending } = exchange;
  return {
    ...exchange,
    response: response && { ...response, body: Buffer.of(), chunks: [] },
    ending: { kind: "hung-up", at: ending.at, detail: why },
    unread: true,
  };
}
