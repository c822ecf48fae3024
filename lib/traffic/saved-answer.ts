// Reads one answer that was saved without its request, as with curl -N -o FILE.

import { isObject, parseJson } from "../basics/json.ts";
import type { Contract } from "../contract/contract.ts";
import { whyNotJson } from "../contract/explain/explain.ts";
import { APIS, type Api } from "../model/api/terms.ts";
import { inMib, LIMITS } from "../wire/limits.ts";
import type { Overheard } from "../wire/route.ts";
import { SseReader } from "../wire/sse.ts";

export const SAVED_URL = "http://unknown.invalid/";

/** The response heads that `curl -i` puts before a body. */
const HEADS = /^(?:HTTP\/[\d.]+ \d{3}.*\r?\n(?:.+\r?\n)*\r?\n)+/;
const BOM = /^\xEF\xBB\xBF/;

/** A stream or a JSON answer. With both `apis`, its frames or fields say which it is from. Throws with the cause. */
export function readSavedAnswer(bytes: Buffer, contract: Contract, apis: Api[]): Overheard {
  const start = bytes.toString("latin1", 0, 65_536);
  const head = HEADS.exec(start.replace(BOM, ""))?.[0];
  const body = bytes.subarray(head ? start.indexOf(head) + head.length : 0);
  const opening = new TextDecoder().decode(body.subarray(0, 1000)).trimStart();
  if (opening.startsWith("```")) throw new Error("it is inside a Markdown fence. Remove the lines of ```");
  // A comment before JSON is named further on, with its line.
  const isJson = /^([{[]|\/[/*])/.test(opening);
  if (!isJson && !/(^|[\r\n])(\xEF\xBB\xBF)?data:/.test(body.toString("latin1", 0, 65_536))) {
    throw new Error(
      'it is not a HAR, a JSON answer or a stream: it does not begin with {, and no line begins with "data:". Save it as UTF-8; a stream, with curl -N -o FILE',
    );
  }
  if (bytes.length > LIMITS.bodyBytes)
    throw new Error(
      `it is not a HAR, and is larger than the limit of ${inMib(LIMITS.bodyBytes)} for an answer. Save one answer to a file`,
    );
  const marks = isJson ? fieldsIn(body, contract) : frameTypesIn(body);
  const knows = (api: Api, mark: string): boolean =>
    isJson ? Object.hasOwn(contract[api].answer.properties ?? {}, mark) : contract[api].frames.has(mark);
  if (!isJson && !marks.some((mark) => mark === UNREADABLE || APIS.some((api) => knows(api, mark))))
    throw new Error(
      "it is a stream, but not one of Vera's: looked for frames with a type such as start, thread-info or text-delta",
    );
  const score = (api: Api): number => marks.filter((mark) => knows(api, mark)).length;
  const headers = { "content-type": isJson ? "application/json" : "text/event-stream" };
  return {
    id: 1,
    api: apis.reduce((best, api) => (score(api) > score(best) ? api : best)),
    request: { method: "POST", url: SAVED_URL, headers: {}, body: isJson ? '{"stream":false}' : undefined },
    sentAt: 0,
    response: { status: 200, headers, at: 0, body, chunks: [{ at: 0, end: body.length }] },
    ending: { kind: "complete", at: 0 },
    bodyOnly: true,
  };
}

/** Stands for a stream with no frame that can be read, which may well be a broken one of Vera's. */
const UNREADABLE = "";

function frameTypesIn(body: Buffer): string[] {
  const reader = new SseReader();
  reader.push(body, 0);
  const { frames, tooDeep } = reader.end();
  if (frames.length > LIMITS.frames)
    throw new Error(`it passes the limit of ${LIMITS.frames} frames. Save one answer to a file`);
  if (tooDeep)
    throw new Error(
      `its JSON passes the depth limit of ${LIMITS.jsonDepth} levels. Remove that frame to judge the rest`,
    );
  return frames.some(({ json }) => json)
    ? [...new Set(frames.flatMap(({ type }) => type ?? []))]
    : [UNREADABLE];
}

function fieldsIn(body: Buffer, contract: Contract): string[] {
  const text = new TextDecoder().decode(body);
  const json = parseJson(text);
  if (json === undefined)
    throw new Error(`it begins as JSON, but is cut short or damaged: ${whyNotJson(text)}`);
  const fields = isObject(json) ? Object.keys(json) : [];
  if (fields.includes("question")) throw new Error('it is a request\'s body. "explain" takes those');
  const known = fields.filter((name) =>
    APIS.some((api) => Object.hasOwn(contract[api].answer.properties ?? {}, name)),
  );
  if (fields.includes("answer") || known.length > 1) return fields;
  const what = fields.includes("error")
    ? "an error's body, which cannot be judged without its status"
    : "JSON, but neither a HAR nor an answer";
  throw new Error(`it is ${what}. Looked for "log" with "entries", or for "answer"`);
}
