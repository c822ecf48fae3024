// The v2 routes.
import { randomUUID } from "node:crypto";
import { V2_QUESTION_LIMIT } from "./config.ts";
import { isObject, send, sendJson } from "./http.ts";
import { PAPERS } from "./library.ts";
import { think, toDeltas } from "./model.ts";
import { rawMember } from "./raw-json.ts";
import { startRun } from "./run.ts";
import { streamRun } from "./sse.ts";
import { v2Events } from "./v2-events.ts";
import { evidenceFor, isCitable } from "./v2-evidence.ts";
import { METADATA_FIELDS, problemWithV2 } from "./v2-validate.ts";

const cite = (claim, sourceId) => (isCitable(PAPERS[sourceId - 1]) ? `${claim} [${sourceId}]` : claim);

// `echo` is the caller's metadata as JSON text, spliced in unparsed.
function reply(res, status, value, echo) {
  send(res, status, "application/json", `${JSON.stringify(value).slice(0, -1)},"metadata":${echo}}`);
}

function echoOf(bug, { text, body }) {
  if (!isObject(body?.metadata)) return "null";
  if (bug("v2-extra-metadata-dropped"))
    return JSON.stringify(body.metadata, [...METADATA_FIELDS, "variation"]);
  return rawMember(text, "metadata");
}

function historyOf({ bug, notes }, { question, context = [], metadata }) {
  if (typeof context === "string") return bug("v2-string-context-ignored") ? [] : [context];
  const history = context.map((turn) => turn.content);
  if (!bug("v2-remembers-by-metadata-thread")) return history;
  const remembered = notes.get(metadata.thread_id) ?? [];
  notes.set(metadata.thread_id, [...remembered, question]);
  return [...remembered, ...history];
}

function stopFor(bug, question, result) {
  const over = question.length - V2_QUESTION_LIMIT + (bug("v2-limit-off-by-one") ? 1 : 0);
  if (over > 0) {
    const message = `Your query is ${over.toLocaleString("en-US")} characters too long.`;
    return { code: "question_too_long", message };
  }
  if (!result.refused) return undefined;
  return { code: "content_policy_stop", message: "This request violates our Terms of Service." };
}

function stream(res, { threadId, messageId, runId, run }) {
  const headers = { "x-thread-id": threadId, "x-message-id": messageId, "x-workflow-run-id": runId };
  streamRun(res, run, { headers });
}

function vendorMetadata({ runId, threadId, messageId, evidence, text }, question, suggestions) {
  return {
    type: "vendor_metadata",
    workflow_run_id: runId,
    thread_id: threadId,
    message_id: messageId,
    references: evidence.references,
    progress: { steps: [{ name: "search", status: "complete" }] },
    doi_reference_map: evidence.linkMap,
    evidence_levels: evidence.levels,
    suggested_questions: Object.values(suggestions),
    usage: { input_tokens: Math.ceil(question.length / 4), output_tokens: toDeltas(text).length },
  };
}

export async function postV2(app, res, account, input) {
  const { bug } = app;
  const { body } = input;
  const echo = echoOf(bug, input);
  const problem = problemWithV2(bug, body);
  if (problem) {
    const error = { code: "invalid_request_body", message: problem };
    if (echo === "null" && bug("v2-null-metadata-omitted")) return sendJson(res, 400, { error });
    return reply(res, 400, { error }, echo);
  }

  const result = think({ question: body.question, history: historyOf(app, body), cite });
  const stop = stopFor(bug, body.question, result);
  const answer = {
    partner: account.partner,
    threadId: randomUUID(),
    messageId: randomUUID(),
    runId: `wf_${randomUUID().replaceAll("-", "")}`,
    stop,
    text: result.text,
    evidence: evidenceFor(bug, stop ? [] : result.sources),
  };
  if (stop && body.stream === false) {
    const status = stop.code === "question_too_long" ? 413 : 422;
    return reply(
      res,
      status,
      { error: stop },
      status === 422 && bug("v2-refusal-loses-echo") ? "null" : echo,
    );
  }
  answer.run = startRun(app.clock, v2Events(bug, answer));
  app.answers.set(answer.runId, answer);
  if (body.stream !== false) return stream(res, answer);
  await answer.run.finished;
  const vendor = vendorMetadata(answer, body.question, result.suggestions);
  reply(res, 200, { answer: answer.text, vendor_metadata: vendor }, echo);
}

// Replays a run from its start, then follows it if it is still going.
export function resumeV2({ answers }, res, account, runId) {
  const answer = answers.get(runId);
  if (answer?.partner === account.partner) return stream(res, answer);
  sendJson(res, 404, { error: "Not found", message: "No run with this id." });
}
