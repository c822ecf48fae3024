import { dig } from "../../lib/basics/json.ts";
import { API } from "../../lib/model/api/apis.ts";
import { CONTENT_TYPE, markAt } from "../../lib/model/checks/mark.ts";
import { type Breach, badHeader, type MistakeKind } from "../../lib/model/checks/outcome.ts";
import type { Frame } from "../../lib/model/runs/exchange.ts";
import { ofType, sentStreams, wholeStreams } from "../shared/subjects/answer.ts";
import { ANSWER_AND_REFUSAL } from "../shared/subjects/cases.ts";
import { isUuid } from "../shared/subjects/fields.ts";
import { reusedId } from "../shared/subjects/reply.ts";
import { doiMapsOf } from "../shared/subjects/v2-answer.ts";
import { reference, type Section, withUsual } from "../shared/topic.ts";
import { ALL_STREAMS } from "./framing.ts";

const { must, should } = withUsual({ source: reference("v2", "response 200"), probes: ALL_STREAMS.v2 });

/** Each streaming header, and the event field that has the same id. */
const SAME_IDS: Record<string, [event: string, field: string]> = {
  "x-thread-id": ["thread-info", "threadId"],
  "x-message-id": ["thread-info", "messageId"],
  "x-workflow-run-id": ["workflow-run-id", "workflowRunId"],
};

/** A request that was stopped may never have started a run. */
const absence = (stop: Frame | undefined): MistakeKind => (stop ? "suspected" : "missing");

export const v2Streams: Section = (context) => [
  must("v2.stream.doi-map-final", {
    statement: "The last data-doi-reference-map has isFinal: true",
    probes: ["v2.ask.*"],
    over: wholeStreams
      .where(({ stop }) => !stop)
      .each("map", "no stream had a DOI map", (answer) => doiMapsOf(answer).slice(-1)),
    test({ value, path, answer, frame = 0 }) {
      const isFinal = dig(value, "isFinal") ?? answer.frames[frame - 1]?.json?.isFinal;
      return isFinal === true
        ? undefined
        : {
            path: "/isFinal",
            mark: markAt(`${path}/isFinal`, { required: true }),
            message: "the last data-doi-reference-map frame does not have isFinal: true",
          };
    },
  }),

  must("v2.stream.headers", {
    statement:
      "A stream has x-thread-id and x-message-id (UUIDs) and x-workflow-run-id, and they agree with its events",
    over: sentStreams,
    cases: ANSWER_AND_REFUSAL,
    test: ({ headers, frames, stop }) =>
      Object.entries(context.contract.v2.responses.get(200)?.headers ?? {}).flatMap(
        ([name, { format }]): Breach[] => {
          const value = headers[name];
          const stopped = name === API.v2.resume.header ? stop : undefined;
          if (!value) return [{ ...badHeader(name, value), mistake: absence(stopped) }];
          if (format === "uuid" && !isUuid(value)) return [badHeader(name, value, "not a UUID")];
          const [event = "", field = ""] = SAME_IDS[name] ?? [];
          // The reference's example cuts the id on finish short, so only a whole one is compared.
          const finish = ofType(frames, "finish").filter(({ json }) => isUuid(json?.[field]));
          return [...ofType(frames, event), ...finish]
            .filter(({ json }) => typeof json?.[field] === "string" && json[field] !== value)
            .map(({ number, type }) => ({
              mistake: "unresolved",
              path: name,
              frame: number,
              mark: markAt(`/${field}`, { unsure: true }),
              message: `the header ${name} differs from the ${type} frame's ${field}`,
            }));
        },
      ),
  }),

  must("v2.stream.fresh-ids", {
    statement: "Each stream has a new message id and a new run id",
    probes: ["v2.ask.plain", "v2.ask.gzip"],
    over: sentStreams,
    test: (reply, evidence) =>
      ["x-message-id", "x-workflow-run-id"].flatMap((name) => reusedId(reply, evidence, name)),
  }),

  should("v2.stream.charset", {
    statement: "A stream's Content-Type names UTF-8, without which Vera's Python sample garbles text",
    source: reference("v2", "Python sample"),
    probes: ["v2.ask.plain"],
    over: sentStreams.where(({ mediaType }) => mediaType === "text/event-stream"),
    test: ({ headers }) =>
      /;\s*charset="?utf-?8/i.test(headers["content-type"] ?? "")
        ? undefined
        : {
            path: "content-type",
            mark: CONTENT_TYPE,
            message:
              "the Content-Type header has no charset=utf-8, so Vera's Python sample garbles text outside ASCII",
          },
  }),
];
