import { dig, type Json } from "../../lib/basics/json.ts";
import type { Case } from "../../lib/model/checks/check.ts";
import { badHeader, breach, unseen } from "../../lib/model/checks/outcome.ts";
import { responseJson } from "../../lib/wire/read.ts";
import { answerOf } from "../shared/subjects/answer.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { breachIn, isUuid } from "../shared/subjects/fields.ts";
import { type Reply, reusedId, successes } from "../shared/subjects/reply.ts";
import { guide, reference, type Section, type Topic, withUsual } from "../shared/topic.ts";
import { continuing, HEADER } from "./follow-ups.ts";
import { memory } from "./memory.ts";
import { resume } from "./resume.ts";
import { savedThread } from "./saved.ts";

const { must } = withUsual({ source: guide("Follow-up questions") });

const firstTurns = successes.where(
  ({ sent, headers }) => dig(sent, "thread_id") === undefined && headers[HEADER],
);

function afterFirstTurn(name: string, alike: (earlier: Reply, reply: Reply) => boolean): Case<Reply> {
  return {
    name,
    is: (reply, evidence) =>
      firstTurns.in(evidence).some((it) => it.exchange.id < reply.exchange.id && alike(it, reply)),
  };
}

const v3Ids: Section = () => [
  must("v3.threads.id", {
    statement: `${HEADER} is a UUID in both lanes, and equals the body's thread_id`,
    source: reference("v3", "response 200"),
    probes: ["v3.ask.plain"],
    over: successes,
    cases: BOTH_LANES,
    test({ headers: { [HEADER]: id }, exchange }) {
      const inBody = answerOf(exchange)?.json?.thread_id;
      if (!isUuid(id)) return badHeader(HEADER, id, "not a UUID");
      return isUuid(inBody) && inBody !== id
        ? breachIn("", "/thread_id", `differs from ${HEADER}`, { unsure: true })
        : undefined;
    },
  }),

  must("v3.threads.new", {
    impact: "critical",
    statement: "Without thread_id, each answer starts a thread of its own",
    probes: ["v3.ask.plain", "v3.ask.tool.*"],
    over: firstTurns,
    cases: [
      afterFirstTurn("another question", () => true),
      afterFirstTurn("the same request again", (a, b) => a.exchange.request.body === b.exchange.request.body),
    ],
    test(reply, evidence) {
      const reused = reusedId(reply, evidence, HEADER);
      if (firstTurns.in(evidence).length < 2 && reused.length === 0)
        return unseen("only one thread was begun");
      return reused;
    },
  }),
];

const threadId = ({ headers, exchange }: Reply): Json | undefined =>
  headers["x-thread-id"] ?? dig(responseJson(exchange), "vendor_metadata", "thread_id");

const v2Ids: Section = () => [
  must("v2.threads.new", {
    statement: "Every request gets a new thread, whatever metadata.thread_id says",
    source: reference("v2", "header x-thread-id and schema ChatMetadata"),
    probes: ["v2.ask.*"],
    over: successes.where(threadId, "no answer named its thread"),
    cases: BOTH_LANES,
    test(reply, evidence) {
      if (threadId(reply) === dig(reply.sent, "metadata", "thread_id"))
        return breach("wrong-value", "the thread's id is the caller's own metadata.thread_id");
      return successes.in(evidence).length < 2
        ? unseen("there was only one answer")
        : reusedId(reply, evidence, HEADER, threadId);
    },
  }),
];

export const threads: Topic = { v3: [v3Ids, continuing, savedThread], v2: [v2Ids], both: [memory, resume] };
