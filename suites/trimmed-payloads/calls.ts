import { dig } from "../../lib/basics/json.ts";
import type { Tool } from "../../lib/contract/contract.ts";
import { LANE_NAMES, type Lane } from "../../lib/model/api/terms.ts";
import type { DeclaredCheck, Evidence } from "../../lib/model/checks/check.ts";
import { markAt } from "../../lib/model/checks/mark.ts";
import { type Breach, inFrame, unseen } from "../../lib/model/checks/outcome.ts";
import { named } from "../../lib/model/checks/quote.ts";
import type { Exchange } from "../../lib/model/runs/exchange.ts";
import { laneOf } from "../../lib/wire/read.ts";
import { type Answer, answersAndReplays, realAnswers } from "../shared/subjects/answer.ts";
import { answered, inEachLane } from "../shared/subjects/cases.ts";
import { ifKeyLacks } from "../shared/subjects/keys.ts";
import { freshReferences, ifCarriedOver, ifRefused, payloadsOf } from "../shared/subjects/tools.ts";
import {
  callsOf,
  enabledTools,
  leavesSign,
  referencesBy,
  referencesOf,
  shows,
} from "../shared/subjects/v3-answer.ts";
import { guide, type Section, withUsual } from "../shared/topic.ts";

const source = guide("Verifying which tools ran");
const { must } = withUsual({ source });

/** What is wrong with the way a tool that ran delivers, if anything. */
function undelivered(tool: Tool, answer: Answer, evidence: Evidence): Breach | undefined {
  if (!tool.reported) {
    const nameless = referencesBy(tool, answer).find(({ value }) => !dig(value, "title"));
    return (
      nameless &&
      inFrame(
        nameless.frame,
        "missing",
        `the ${tool.reference} reference has no title`,
        markAt(`${nameless.path}/title`, { required: true }),
      )
    );
  }
  const made = callsOf(answer).filter((it) => it.tool === tool.id && !it.failed);
  const unanswered = made.find((it) => tool.carrier === "output" && it.input && it.outputs.length === 0);
  if (!unanswered && payloadsOf(answer, [tool]).length > 0) return undefined;
  const call = unanswered ?? made[0];
  const sign = call ?? freshReferences(tool, answer, evidence)[0];
  if (sign)
    return {
      ...inFrame(sign.frame, "missing", `${tool.id} ran, but the answer has no payload from it`),
      ...ifCarriedOver(answer, call),
    };
  const silent = tool.carrier === "input" && answer.intent.tool === tool.id && !answer.text.trim();
  return silent && callsOf(answer).length === 0
    ? { mistake: "empty", message: `the answer has neither text nor a ${tool.id} payload`, slip: true }
    : undefined;
}

function delivers(tool: Tool): DeclaredCheck {
  const result = tool.reported ? "its payload" : `a ${tool.reference ?? "named"} reference with a title`;
  const asked = ({ intent, bodyOnly }: Exchange): boolean => intent.tool === tool.id || bodyOnly === true;
  const none = `no complete answer came with ${tool.id} enabled`;
  const turns = realAnswers.each("answer", none, (answer) =>
    asked(answer.exchange) || enabledTools(answer).includes(tool.id) ? [{ ...answer, tool: tool.id }] : [],
  );
  return must(`v3.tools.delivers.${tool.id}`, {
    statement: `When ${tool.id} runs, the answer has ${result}`,
    source: tool.carrier === "input" ? guide("Reading the deliverable") : source,
    probes: ["v3.ask.tool.*"],
    slip: "some",
    whyNot: (evidence) =>
      ifKeyLacks(tool.id)(evidence) ??
      (evidence.some(asked) && turns.in(evidence).length === 0 ? unseen(none) : undefined),
    over: turns,
    test(answer, evidence) {
      const breach = undelivered(tool, answer, evidence);
      if (breach) return breach;
      // A tool that was seen in one lane only has not passed.
      const showsIn = (lane: Lane): boolean =>
        turns.in(evidence).some((it) => it.lane === lane && shows(tool, it));
      const lanes = [answer.lane, ...evidence.filter((it) => it.intent.tool === tool.id).map(laneOf)];
      const missed = lanes.find((lane) => !showsIn(lane)) ?? (shows(tool, answer) ? undefined : answer.lane);
      if (!missed) return undefined;
      const answered = turns.in(evidence).some((it) => it.lane === missed && asked(it.exchange));
      const why = answered ? `the model left ${tool.id} unused` : none;
      return unseen(`${why} (${LANE_NAMES[missed]})`);
    },
  });
}

export const calls: Section = ({ contract }) => {
  const all = contract.v3.tools;
  const reported = all.filter((tool) => tool.reported).map(({ id }) => id);
  return [
    must("v3.tools.unreported", {
      impact: "critical",
      statement: "Only tools with a payload are reported as calls: never retrieve, drug or other lookups",
      probes: ["v3.ask.*"],
      over: answersAndReplays,
      cases: [
        ...inEachLane(answered("a search", (it) => referencesOf(it).length > 0)),
        ...all
          .filter((tool) => !tool.reported && leavesSign(tool))
          .flatMap((tool) =>
            inEachLane(answered(tool.id, (it) => shows(tool, it), { whyNot: ifKeyLacks(tool.id) })),
          ),
      ],
      test: (answer) =>
        callsOf(answer)
          .filter(({ tool }) => !reported.includes(tool) && !(tool === "stop" && answer.stream))
          .map((call) => ({
            mistake: "unexpected",
            tool: call.tool,
            frame: call.frame,
            mark: markAt(call.pointer),
            message: `the server reports a call of ${named(call.tool)}, which must stay internal`,
            ...ifRefused(call),
          })),
    }),

    ...all.filter(leavesSign).map(delivers),
  ];
};
