// A server that answers with the examples in Vera's documents, completed with what they leave out, is conformant.

import { readFileSync } from "node:fs";
import SwaggerParser from "@apidevtools/swagger-parser";
import { beforeAll, describe, expect, test } from "vitest";
import { loadContract } from "../lib/contract/load.ts";
import { violations } from "../lib/contract/validate.ts";
import { editFrames } from "../lib/mock/edits/frames.ts";
import { editJson } from "../lib/mock/edits/replies.ts";
import { replyWith } from "../lib/mock/edits/requests.ts";
import { when } from "../lib/mock/edits/when.ts";
import { errorReply } from "../lib/mock/render/errors.ts";
import { DONE_FRAME } from "../lib/mock/render/reply.ts";
import { hasShared, PUBLISHED_SPEC, SHARED } from "./helpers/documents.ts";
import { messagesWith, runAgainst } from "./helpers/run.ts";

const examplesOf = ({ example, examples = {} } = {}) =>
  [example ?? [], Object.values(examples).map((it) => it.value)].flat();

describe.runIf(hasShared)("the documents' examples", () => {
  let [paths, guide] = [{}, []];
  const operation = (api) => paths[`/api/chat/${api}`].post;
  const responses = (api, status, type = "application/json") =>
    examplesOf(operation(api).responses[status].content[type]);
  const expectConformant = async (edits, options) => {
    const report = await runAgainst(edits, options);
    expect(
      [messagesWith(report, "fail").join(), report.verdict],
      messagesWith(report, "fail").join(),
    ).toEqual(["", "conformant"]);
  };

  beforeAll(async () => {
    ({ paths } = await SwaggerParser.dereference(PUBLISHED_SPEC));
    const text = readFileSync(`${SHARED}/vera-docs/v3-tools-guide.txt`, "utf8");
    guide = [...text.matchAll(/```json.*\n([^`]+)```/g)].map(([, json]) => JSON.parse(json));
  });

  test("of requests are valid", async () => {
    const { v3, v2 } = await loadContract();
    const [v3Bodies, v2Bodies] = [
      guide.filter((it) => it.question),
      examplesOf(operation("v2").requestBody.content["application/json"]),
    ];
    expect([v3Bodies.length, v2Bodies.length]).toEqual([6, 3]);
    expect([
      ...v3Bodies.flatMap((it) => violations(v3.request, it)),
      ...v2Bodies.flatMap((it) => violations(v2.request, it)),
    ]).toEqual([]);
  });

  test.for(["v3", "v2"])("of %s's errors pass", async (api) => {
    const unused = new Set(
      Object.keys(operation(api).responses).flatMap((status) =>
        status === "200" ? [] : responses(api, status),
      ),
    );
    const documented = editJson((json, { reply }) => {
      const options = reply.status === 200 ? [] : responses(api, reply.status);
      const example = options.find((it) => it.error.code === json.error.code) ?? options[0];
      unused.delete(example);
      return example ? { ...example, ...("metadata" in example && { metadata: json.metadata }) } : json;
    });
    const oneCrash = when(
      ({ index }) => index === 1,
      replyWith((call) => errorReply("internal_error", call)),
    );
    await expectConformant([oneCrash, when({ route: "chat" }, documented)], {
      apis: [api],
      profile: "full",
      answerMs: 100,
    });
    expect([...unused]).toEqual([]);
  });

  test("of v3's answers pass", async () => {
    const [withCalculator, withDrug, withHandout] = [
      ...responses("v3", 200),
      ...guide.filter((it) => it.references),
    ];
    const answering = (uses, example) =>
      when(
        { uses, status: 200 },
        editJson((json) => ({ ...json, ...example, thread_id: json.thread_id, message_id: json.message_id })),
      );
    const [stream] = responses("v3", 200, "text/event-stream");
    const streaming = editFrames((frames) => [
      stream.replace(/data: \[DONE]\s*$/, ""),
      ...frames.filter(({ type }) => type === "data-suggestions"),
      DONE_FRAME,
    ]);
    const edits = [
      answering("medcalc", withCalculator),
      answering("drug", withDrug),
      answering("patientHandout", withHandout),
    ];
    await expectConformant([...edits, when({ uses: "medcalc" }, streaming)], { apis: ["v3"] });
  });

  test("of v2's answers pass", async () => {
    const events = responses("v2", 200, "text/event-stream").map((text) =>
      JSON.parse(text.slice("data: ".length)),
    );
    const [{ threadId, messageId }, { workflowRunId }, delta] = events;
    const edits = [
      { answer: (answer) => ({ ...answer, threadId, messageId, runId: workflowRunId }) },
      editFrames((frames) =>
        frames.map(
          (frame) =>
            events.find(({ type }) => type === frame.type) ??
            (/^text-/.test(frame.type) ? { ...frame, id: delta.id } : frame),
        ),
      ),
      when(
        { status: 200 },
        editJson(({ metadata }) => ({ ...responses("v2", 200)[0], metadata })),
      ),
    ];
    // Every answer here has the example's own ids.
    await expectConformant(edits, {
      apis: ["v2"],
      skip: ["v2.threads.new", "v2.stream.fresh-ids", "v2.resume"],
    });
  });
});
