import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import type { Contract } from "../contract/contract.ts";
import type { Exchange } from "../model/exchange.ts";
import type { Recording, Scope } from "../model/recording.ts";
import { SetupError } from "../model/setup-error.ts";
import type { Api } from "../model/terms.ts";
import { inMib, LIMITS } from "../wire/limits.ts";
import { streamOf } from "../wire/read.ts";

/** The response heads that `curl -i` puts before a body. */
const HEADS = /^(?:HTTP\/[\d.]+ \d{3}.*\r?\n(?:.+\r?\n)*\r?\n)+/;

/** A stream's body as a recording of one exchange. With both APIs in scope, its frames say which it is from. */
export function readSavedStream(bytes: Buffer, file: string, contract: Contract, scope: Scope): Recording {
  const refuse = (cause: string): SetupError => new SetupError(`Cannot judge ${file}: ${cause}.`);
  if (bytes.length > LIMITS.bodyBytes)
    throw refuse(
      `it is larger than the limit of ${inMib(LIMITS.bodyBytes)} for a stream. Save one answer to a file`,
    );
  const body = bytes.subarray(HEADS.exec(bytes.toString("latin1", 0, 65_536))?.[0].length);
  if (!/(^|[\r\n])(\xEF\xBB\xBF)?data:/.test(body.toString("latin1", 0, 65_536))) {
    throw refuse(
      'it is neither an exchanges.har nor a stream: no line begins with "data:". Save a stream as UTF-8, with curl -N -o FILE',
    );
  }
  const exchange: Exchange = {
    id: 1,
    api: "v3",
    intent: { purpose: "question", label: "the saved stream", key: "main" },
    request: { method: "POST", url: "http://unknown.invalid/", headers: {} },
    sentAt: 0,
    response: {
      status: 200,
      headers: { "content-type": "text/event-stream" },
      at: 0,
      body,
      chunks: [{ at: 0, end: body.length }],
    },
    ending: { kind: "complete", at: 0 },
    bodyOnly: true,
  };
  const { frames = [], tooDeep } = streamOf(exchange) ?? {};
  if (frames.length > LIMITS.frames)
    throw refuse(`it passes the limit of ${LIMITS.frames} frames. Save one answer to a file`);
  if (tooDeep)
    throw refuse(
      `its JSON passes the depth limit of ${LIMITS.jsonDepth} levels. Remove that frame to judge the rest`,
    );

  const only = (api: Api, other: Api): number =>
    frames.filter(({ type = "" }) => contract[api].frames.has(type) && !contract[other].frames.has(type))
      .length;
  const [named, another] = scope.apis;
  const api = named && !another ? named : only("v2", "v3") > only("v3", "v2") ? "v2" : "v3";
  exchange.api = api;
  return {
    command: "judge",
    runId: randomUUID(),
    startedAt: new Date().toISOString(),
    durationMs: 0,
    target: basename(file),
    scope: { ...scope, apis: [api] },
    targetArguments: ["judge", file, "--api", api],
    headerNames: [],
    tried: [],
    skipped: {},
    blockers: [],
    exchanges: [exchange],
  };
}
