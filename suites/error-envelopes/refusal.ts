import { dig, items } from "../../lib/basics/json.ts";
import { API } from "../../lib/model/api/apis.ts";
import type { ProbeId } from "../../lib/model/api/ids.ts";
import {
  type Api,
  LANE_NAMES,
  LANES,
  type Lane,
  REFUSED_QUESTION_VARIABLE,
} from "../../lib/model/api/terms.ts";
import type { Evidence, Subjects } from "../../lib/model/checks/check.ts";
import { markAt } from "../../lib/model/checks/mark.ts";
import { breach, inFrame, type Outcome, unseen } from "../../lib/model/checks/outcome.ts";
import type { Context, Outgoing, Probe, Session } from "../../lib/run/probe.ts";
import { laneOf } from "../../lib/wire/read.ts";
import { toolOfTurn } from "../../lib/wire/turn.ts";
import { newlyRequired, richMetadata } from "../shared/requests/bodies.ts";
import { type Answer, answerOf, expectStop, ofType, streams } from "../shared/subjects/answer.ts";
import { expectError, type Reply, validRepliesTo } from "../shared/subjects/reply.ts";
import { type Section, withUsual } from "../shared/topic.ts";

const refusals = (lane: Lane): Subjects<Reply> =>
  validRepliesTo("refused").where(
    // An error about the thread or its tools may come first.
    ({ exchange, sent, status }) =>
      laneOf(exchange) === lane && !(dig(sent, "thread_id") && [403, 404, 409, 413].includes(status)),
  );

const stopped = streams.each("refusal", "no stream had a stop frame", (answer) =>
  answer.stop ? [{ ...answer, stop: answer.stop }] : [],
);

/** Judges an answer to the refused question. The model may answer it, but an empty 200 is a breach. */
function withoutRefusal(answer: Answer | undefined, evidence: Evidence): Outcome {
  if (!answer?.whole) return unseen("the response was incomplete");
  const calls = [...items(answer.json?.tool_outputs), ...ofType(answer.standing, "tool-output-available")];
  if (!answer.text.trim() && calls.length === 0)
    return breach("empty", "the server sent an empty 200, which a client cannot recognise as a refusal");
  const elsewhere = evidence.some((it) => it.intent.purpose === "refused" && toolOfTurn(it) === "stop");
  return elsewhere
    ? breach("suspected", "the server answered this question here, but declined it in another request")
    : unseen(`the target answered ${REFUSED_QUESTION_VARIABLE}`);
}

/**
 * Each API's other probes that bring a stop frame: the walks that ask the refused question in both lanes, and the
 * probes that need no refused question.
 */
const OTHER_STOPS: Record<Api, Record<"inWalks" | "otherwise", ProbeId[]>> = {
  v3: { inWalks: ["v3.ask.plain"], otherwise: [] },
  v2: { inWalks: [], otherwise: ["v2.limits.too-long-streamed"] },
};

export function refusedRequest(context: Context, { api, credentials }: Session, lane: Lane): Outgoing {
  const echoed = API[api].echoes && { metadata: richMetadata(context, context.scope.seed) };
  const question = credentials.refusedQuestion;
  const body = { ...newlyRequired(context, api), ...echoed, question, stream: lane === "streamed" };
  return { purpose: "refused", label: `the refused question, ${LANE_NAMES[lane]}`, body, paid: true };
}

export const refusal: Section = (context, api) => {
  const { stop, sources } = API[api];
  const { inWalks, otherwise } = OTHER_STOPS[api];
  const { must } = withUsual({ source: sources.refusal });
  const probe = (lane: Lane): Probe => ({
    id: `${api}.refusal.${lane}`,
    needs: ["refusedQuestion"],
    // It is the model that declines, so a refusal is paid for, and one in a walk is enough.
    profile: inWalks.length > 0 ? "full" : "standard",
    cost: { requests: 1, answers: 1 },
    async run(session) {
      const outgoing = refusedRequest(context, session, lane);
      const first = await session.send(outgoing);
      // A 422 is promised again for the same request.
      if (first?.response?.status === 422 && context.scope.profile === "full")
        await session.sendSpare({ ...outgoing, label: `${outgoing.label}, again` });
    },
  });

  return [
    ...LANES.map(probe),
    must(`${api}.refusal.json`, {
      statement: "With stream false, a refusal is 422 content_policy_stop",
      probes: [`${api}.refusal.json`, ...inWalks],
      needs: ["refusedQuestion"],
      over: refusals("json"),
      test(reply, evidence) {
        if (reply.ok) return withoutRefusal(answerOf(reply.exchange), evidence);
        return expectError(reply, 422, "content_policy_stop", context.contract);
      },
    }),

    must(`${api}.refusal.streamed`, {
      statement: `Streamed, a refusal is a 200 with ${stop.name}`,
      probes: [`${api}.refusal.streamed`, ...inWalks],
      needs: ["refusedQuestion"],
      over: refusals("streamed"),
      test: (reply, evidence) =>
        expectStop(reply, "content_policy_stop", (answer) => withoutRefusal(answer, evidence)),
    }),

    must(`${api}.refusal.ends-answer`, {
      statement: `No text follows a stop frame${stop.finishStatus ? `, and finish still has status "${stop.finishStatus}"` : ""}`,
      probes: [`${api}.refusal.streamed`, ...otherwise, ...inWalks],
      needs: otherwise.length > 0 ? [] : ["refusedQuestion"],
      over: stopped,
      test({ frames, standing, stop }) {
        const late = ofType(standing, "text-delta").find(
          ({ number, json }) => number > stop.number && json?.delta !== "",
        );
        if (late)
          return inFrame(
            late.number,
            "out-of-order",
            "the server sent answer text after the frame that declines the question",
            markAt("/delta"),
          );
        const [finish] = ofType(frames, "finish");
        const due = API[api].stop.finishStatus;
        if (!due || !finish || finish.json?.status === due) return undefined;
        return {
          mistake: "wrong-value",
          frame: finish.number,
          path: "/status",
          mark: markAt("/status", { required: true }),
          message: `after a refusal, the finish frame does not have the status "${due}"`,
        };
      },
    }),
  ];
};
