import { dig, items, type Json } from "../../../lib/basics/json.ts";
import { memoize } from "../../../lib/basics/memoize.ts";
import type { Tool } from "../../../lib/contract/contract.ts";
import type { Evidence } from "../../../lib/model/checks/check.ts";
import { type Answer, answerOf, answers, ofType, type Part, partOf } from "./answer.ts";
import type { Reply } from "./reply.ts";

/** One reported use of a tool. In the JSON lane, input and output are both the payload. */
export interface ToolCall {
  tool: string;
  frame?: number;
  /** The JSON Pointer of the tool's name, in that frame or in the body. */
  pointer: string;
  input?: Part;
  outputs: Part[];
  /** The input as its deltas spell it, before it is given whole. */
  draft?: { frame: number; text: string };
  /** The stream says that the call went wrong, so it owes no payload. */
  failed?: boolean;
  /** The SDK turned the call down, as it does when a model names a tool that it was not given. */
  refused?: boolean;
}

export const callsOf = memoize((answer: Answer): ToolCall[] => {
  if (!answer.stream) {
    return items(answer.json?.tool_outputs).flatMap((entry, at) => {
      const [tool, output] = [dig(entry, "tool"), dig(entry, "output")];
      const payload = { ...partOf(answer, output, "/output"), pointer: `/tool_outputs/${at}/output` };
      const pointer = `/tool_outputs/${at}/tool`;
      return typeof tool === "string" ? [{ tool, pointer, input: payload, outputs: [payload] }] : [];
    });
  }
  const calls: ToolCall[] = [];
  const byId = new Map<Json | undefined, ToolCall>();
  const callWith = (id: Json | undefined, frame: number): ToolCall => {
    const call = byId.get(id) ?? { tool: "", frame, pointer: "/toolName", outputs: [] };
    byId.set(id, call);
    return call;
  };
  for (const frame of answer.standing) {
    // A call that is begun again has a new draft.
    if (frame.type === "reset-step") for (const [id, { input }] of byId) if (!input) byId.delete(id);
    if (!frame.type?.startsWith("tool-")) continue;
    const { type, json = {}, number } = frame;
    const { toolCallId: id, toolName } = json;
    let call = callWith(id, number);
    if (typeof toolName === "string" && (call.tool !== toolName || call.input)) {
      // An id that is used again is another call. One with no name yet only had a frame out of order.
      if (call.tool) byId.delete(id);
      call = Object.assign(callWith(id, number), { tool: toolName });
      calls.push(call);
    }
    if (type === "tool-input-delta" && typeof json.inputTextDelta === "string")
      call.draft = {
        frame: call.draft?.frame ?? number,
        text: `${call.draft?.text ?? ""}${json.inputTextDelta}`,
      };
    if (type === "tool-input-available") call.input = partOf(answer, json.input, "/input", frame);
    if (type === "tool-output-available") call.outputs.push(partOf(answer, json.output, "/output", frame));
    if (type === "tool-input-error") call.refused = true;
    if (/-(error|denied)$/.test(type)) call.failed = true;
  }
  return calls;
});

export const referencesOf = memoize((answer: Answer): Part[] => [
  ...items(answer.json?.references).map((value, at) => partOf(answer, value, `/references/${at}`)),
  ...ofType(answer.standing, "data-sources").flatMap((frame) =>
    items(dig(frame.json, "data", "sources")).map((value, at) =>
      partOf(answer, value, `/data/sources/${at}`, frame),
    ),
  ),
]);

/** Whether every reference's id and kind can be read, so that what does not resolve really does not. */
export function hasReadableReferences(answer: Answer): boolean {
  const lists = answer.stream
    ? ofType(answer.standing, "data-sources").map(({ json }) => dig(json, "data", "sources"))
    : [answer.json?.references];
  const readable = (value: Json): boolean =>
    Number.isInteger(dig(value, "sourceId")) && dig(value, "kind") !== undefined;
  return lists.every((list) => Array.isArray(list) && list.every(readable));
}

export const references = answers.each("reference", "no answer had a reference", referencesOf);

export function enabledTools({ sent }: Reply): Json[] {
  return items(dig(sent, "tools"));
}

/** The real thread that a request continues. */
export function continuedThread({ sent, intent }: Reply): string | undefined {
  const id = dig(sent, "thread_id");
  return typeof id === "string" && !intent.noSuchThread && intent.purpose !== "invalid" ? id : undefined;
}

/** The thread that an answer is saved in. */
export function threadOf(answer: Answer): string | undefined {
  const id = answer.headers["x-thread-id"] || answer.json?.thread_id;
  return typeof id === "string" ? id : undefined;
}

/** The answers that came before this request in its thread. */
export function earlierTurns(reply: Reply, evidence: Evidence): Answer[] {
  const thread = continuedThread(reply);
  if (!thread) return [];
  return evidence
    .filter(({ id }) => id < reply.exchange.id)
    .flatMap((exchange) => answerOf(exchange) ?? [])
    .filter((turn) => threadOf(turn) === thread);
}

export function referencesBy(tool: Tool, answer: Answer): Part[] {
  return referencesOf(answer).filter(({ value }) => tool.reference && dig(value, "kind") === tool.reference);
}

/** Whether a tool leaves any sign in an answer when it runs. */
export function leavesSign({ reported, reference }: Tool): boolean {
  return reported || Boolean(reference);
}

/**
 * Whether the tool ran. A reference may be carried over from an earlier turn, so it counts only for a tool whose calls
 * are not reported.
 */
export function shows(tool: Tool, answer: Answer): boolean {
  return tool.reported
    ? callsOf(answer).some((call) => call.tool === tool.id && !call.failed)
    : referencesBy(tool, answer).length > 0;
}

/** Any tag of the three names that has an index attribute, however it is quoted. */
const TAG =
  /<(cite|figure|calculator)\s(?:[^<>]{0,500}?\s)?index\s*=\s*(?:"([^"<>]*)"|'([^'<>]*)'|([^\s<>/]+))/gi;

/** Each tag's index, and the source ids that it names: a cite's are the numbers before its dashes. */
export function citations(text: string): { tag: string; index: string; ids: string[]; quote: string }[] {
  return [...text.matchAll(TAG)].map(([quote, name = "", ...spellings]) => {
    const [tag, index] = [name.toLowerCase(), spellings.find((value) => value !== undefined) ?? ""];
    if (tag !== "cite") return { quote, tag, index, ids: [index.trim()] };
    // In "5-2,7-1" each part names a source; in "5-2,3" the 3 may be another passage of the first.
    const parts = index.split(",").filter((part, at) => at === 0 || part.includes("-"));
    return { quote, tag, index, ids: parts.map((part) => part.replace(/-.*/s, "").trim()) };
  });
}
