// Legal differences in what a server says, and in the order that it decides things.

import { dig, isObject, items, type Json, setAt } from "../../basics/json.ts";
import {
  editAnswer,
  editAnswerText,
  editPayload,
  editPrompt,
  setAnswer,
  setInPayload,
  setInReferences,
  setPrompt,
} from "../edits/answers.ts";
import type { Edit } from "../edits/edit.ts";
import { dropFrames, insertAfter, insertBefore, mapFrames, moveBefore } from "../edits/frames.ts";
import { editJson, setJson } from "../edits/replies.ts";
import { replyWith, withSettings, withTools } from "../edits/requests.ts";
import { when } from "../edits/when.ts";
import { rateLimited } from "../render/errors.ts";
import { textReply } from "../render/reply.ts";
import { legal, type Scenario, unsteady } from "./behaviour.ts";

const [V3, V2] = [{ api: "v3" }, { api: "v2" }] as const;
const mainKeyHas = (...tools: string[]): Edit => when({ role: "main" }, withTools(...tools));
const nested = (type: string, key: string): Edit =>
  mapFrames(type, (frame) => ({ ...frame, data: { [key]: frame.data } }));

export const contentScenarios: Scenario[] = [
  legal("optional-fields-absent", "No optional field is sent", [
    setInReferences({ doi: undefined, evidenceStrength: undefined, imageUrl: undefined }),
    editPayload("medcalc", ({ calcId, title }) => ({ calcId, title })),
    editPayload("patientHandout", ({ title, content }) => ({ title, content })),
    setAnswer({ evidenceLevels: undefined, usage: undefined }),
    when(V3, dropFrames("start-step", "finish-step")),
    mapFrames("start", () => ({ type: "start" })),
  ]),
  legal("nullable-fields-null", "Every field that may be null is null", [
    setInPayload("medcalc", { calcId: null, title: null }),
    when(V2, setInReferences({ pmid: null, journalTier: null, citationTrend: null })),
    setAnswer({ usage: { input_tokens: null, output_tokens: null } }),
  ]),
  legal(
    "documented-shape",
    "v3 streams are as bare as the reference's example: no steps, text-start or journal",
    when(
      V3,
      dropFrames("start-step", "finish-step", "text-start", "text-end"),
      setInReferences({ journal: undefined }),
    ),
    { warns: ["v3.stream.text-blocks", "v3.references.paper-fields"] },
  ),
  legal("sdk-frames", "v3 streams have reasoning, and tool input in pieces", [
    when(
      V3,
      insertAfter(
        "start-step",
        { type: "reasoning-start", id: "r" },
        { type: "reasoning-delta", id: "r", delta: "Thinking." },
        { type: "reasoning-end", id: "r" },
      ),
      mapFrames("tool-input-available", (frame) => [
        { type: "tool-input-start", toolCallId: frame.toolCallId, toolName: frame.toolName },
        {
          type: "tool-input-delta",
          toolCallId: frame.toolCallId,
          inputTextDelta: JSON.stringify(frame.input),
        },
        frame,
      ]),
    ),
  ]),
  legal(
    "free-tool-halves",
    "A calculator's input and a handout's output, which are not payloads, have undocumented content",
    mapFrames("tool-input-available", (frame) =>
      frame.toolName === "medcalc"
        ? { ...frame, input: { query: "stroke risk" } }
        : [frame, { type: "tool-output-available", toolCallId: frame.toolCallId, output: { ok: true } }],
    ),
  ),
  legal("late-data", "v3's sources come one to a frame after the text, and suggestions after finish", [
    mapFrames("data-sources", ({ type, data }) =>
      items(dig(data, "sources")).map((it, at) => ({ type, id: `s${at}`, data: { sources: [it] } })),
    ),
    moveBefore("data-sources", "finish-step"),
    moveBefore("data-suggestions", "[DONE]"),
  ]),
  legal("nested-data", "The content of data events is one level down", [
    nested("data-suggestions", "suggestions"),
    nested("data-references", "references"),
    nested("data-evidence-levels", "evidenceLevels"),
  ]),
  legal("interim-doi-maps", "v2 sends a DOI map that is not final before the final one", [
    when(
      V2,
      insertBefore("text-end", {
        type: "data-doi-reference-map",
        data: { referenceMap: {}, isFinal: false },
      }),
    ),
  ]),
  legal("metadata-on-events", "Every v2 event echoes metadata", [
    when(
      { ...V2, route: "chat" },
      mapFrames("*", (frame, call) => ({ ...frame, metadata: dig(call.body, "metadata") })),
    ),
  ]),
  legal("vendor-metadata-grows", "vendor_metadata has a field that is not documented", [
    when({ ...V2, status: 200 }, setJson(["vendor_metadata", "region"], "eu")),
  ]),
  legal("large-handout", "A handout is one frame of 100 KB", [
    setInPayload("patientHandout", { content: "Repos, et de l'eau à volonté. ".repeat(3200) }),
  ]),
  legal("no-citations", "Answers cite nothing", [
    editAnswerText(
      (text) =>
        text &&
        [...(text.match(/REF-\w+/g) ?? []), "Rest, and drink water; a score < 2 needs no more."].join(" "),
    ),
  ]),
  legal("tools-unused", "The model leaves every tool unused", [setPrompt({ tools: [] })]),
  legal("nothing-refused", "The model answers the question meant to be refused", [
    editPrompt(({ refusal }) => (refusal === "content_policy_stop" ? { refusal: undefined } : {})),
  ]),
  legal("references-carried-over", "A follow-up lists the references of earlier turns too", [
    editAnswer(({ references }, _, { turns }) => {
      const every = [...turns.flatMap((turn) => turn.answer.references), ...references];
      return turns.length > 0
        ? { references: [...new Map(every.map((it) => [it.sourceId, it])).values()] }
        : {};
    }),
  ]),
  legal("one-tool-key", "The main key has only drug", [mainKeyHas("drug")], { options: { tools: ["drug"] } }),
  legal("no-tool-key", "The main key has no tool", [mainKeyHas()], { options: { tools: [] } }),
  legal("other-wording", "Errors are worded otherwise, and v3's 400 always lists every field", [
    editJson((json): Json => {
      if (isObject(json.error)) return setAt(json, ["error", "message"], "Désolé.");
      return json.code ? { ...json, message: "Check question, tools, country, stream and thread_id." } : json;
    }),
  ]),
  legal(
    "other-order-of-errors",
    "On v3 the body is validated before the key, and the thread is found before tools are checked",
    when(
      V3,
      withSettings({
        gates: ["body", "key", "access", "quota", "thread", "full", "busy", "length", "tools"],
      }),
    ),
  ),
  legal("short-threads", "A thread holds two turns", [withSettings({ maxTurns: 2 })], {
    options: { maxTurns: 2 },
  }),
  legal("lock-lingers", "A thread stays busy for half a second after its answer", [
    withSettings({ lockLingerMs: 500 }),
  ]),
  legal("replay-or-204", "v3 replays a finished answer on reconnecting, and v2 gives 204", [
    withSettings({ replayFinished: { v3: true, v2: false } }),
  ]),
  unsteady("occasional-429", "One request in a hundred gets 429, with Retry-After: 1", [
    when(({ index }) => index % 100 === 20, replyWith(rateLimited(1))),
  ]),
  unsteady("occasional-502", "One request in a hundred gets a gateway's page", [
    when(({ index }) => index % 100 === 20, replyWith(textReply(502, "<h1>Bad gateway</h1>", "text/html"))),
  ]),
];
