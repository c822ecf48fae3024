import { dig } from "../../../lib/basics/json.ts";
import type { Tool } from "../../../lib/contract/contract.ts";
import { LANE_NAMES, type Lane } from "../../../lib/model/api/terms.ts";
import type { Case, Check, Evidence } from "../../../lib/model/checks/check.ts";
import { markAt } from "../../../lib/model/checks/mark.ts";
import { type Breach, unseen } from "../../../lib/model/checks/outcome.ts";
import type { Exchange } from "../../../lib/model/runs/exchange.ts";
import { laneOf } from "../../../lib/wire/read.ts";
import { toolsOf } from "../../../lib/wire/turn.ts";
import { type Answer, answers, answersAndReplays, type Part, realAnswers } from "../../subjects/answer.ts";
import { inEachLane } from "../../subjects/cases.ts";
import { excerpt } from "../../subjects/reply.ts";
import {
  callsOf,
  continuedThread,
  earlierTurns,
  enabledTools,
  leavesSign,
  PAYLOADS,
  referencesBy,
  referencesOf,
  shows,
  type ToolCall,
} from "../../subjects/v3-answer.ts";
import { guide, type Topic, withUsual } from "../../topic.ts";
import { ifKeyLacks } from "../requests/entitlements.ts";
import { payloadsOf } from "./payloads.ts";

const source = guide("Verifying which tools ran");
const { must } = withUsual({ source });

/** The tool's references, without any that an earlier turn of the thread had too. */
function freshReferences(tool: Tool, answer: Answer, evidence: Evidence): Part[] {
  const earlier = earlierTurns(answer, evidence).filter((turn) => enabledTools(turn).includes(tool.id));
  const unknownPast = continuedThread(answer) && earlierTurns(answer, evidence).every(continuedThread);
  if (unknownPast || earlier.some((turn) => !turn.whole)) return [];
  const titles = earlier.flatMap((turn) => referencesBy(tool, turn)).map(({ value }) => dig(value, "title"));
  return referencesBy(tool, answer).filter(({ value }) => !titles.includes(dig(value, "title")));
}

/** What is wrong with the way a tool that ran delivers, if anything. */
function undelivered(tool: Tool, answer: Answer, evidence: Evidence): Breach | undefined {
  if (!tool.reported) {
    const nameless = referencesBy(tool, answer).find(({ value }) => !dig(value, "title"));
    return (
      nameless && {
        frame: nameless.frame,
        message: `its ${tool.reference} reference has no title`,
        mark: markAt(`${nameless.path}/title`, { required: true }),
      }
    );
  }
  if (payloadsOf(answer, [tool]).length > 0) return undefined;
  const call = callsOf(answer).find((it) => it.tool === tool.id && !it.failed);
  const sign = call ?? freshReferences(tool, answer, evidence)[0];
  if (sign) return { frame: sign.frame, message: `${tool.id} ran, but there is no payload` };
  const silent = tool.carrier === "input" && answer.intent.tool === tool.id && !answer.text.trim();
  return silent && callsOf(answer).length === 0
    ? { message: "there is neither answer text nor a payload", slip: true }
    : undefined;
}

function delivers(tool: Tool): Check {
  const result = tool.reported ? "its payload" : `a ${tool.reference ?? "named"} reference with a title`;
  const asked = ({ intent, bodyOnly }: Exchange): boolean => intent.tool === tool.id || bodyOnly === true;
  const turns = realAnswers.each("answer", `no answer with ${tool.id} came whole`, (answer) =>
    asked(answer.exchange) || enabledTools(answer).includes(tool.id) ? [{ ...answer, tool: tool.id }] : [],
  );
  return must(`v3.tools.delivers.${tool.id}`, {
    statement: `When ${tool.id} runs, the answer has ${result}`,
    source: tool.carrier === "input" ? guide("Reading the deliverable") : source,
    probes: ["v3.ask.tool.*"],
    slip: "some",
    whyNot: ifKeyLacks(tool.id),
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
      const answered = turns.in(evidence).some(({ lane }) => lane === missed);
      const why = answered ? `the model left ${tool.id} unused` : `no answer with ${tool.id} came whole`;
      return unseen(`${why} (${LANE_NAMES[missed]})`);
    },
  });
}

/** A call that the SDK refused is the model's mistake, and nothing ran. */
function mild(call: ToolCall | undefined): Partial<Breach> {
  return call?.refused && call.outputs.length === 0 ? { soft: true, impact: "minor" } : {};
}

/** Only an answer that came whole shows that a tool stayed off. */
function answered(
  name: string,
  is: (answer: Answer, evidence: Evidence) => unknown,
  rest?: Partial<Case<Answer>>,
): Case<Answer> {
  return { name, is: (answer, evidence) => answer.whole && !answer.stop && is(answer, evidence), ...rest };
}

/** The situations in which a server might run a tool that the request did not enable. */
function waysOn(ids: string[]): Case<Answer>[] {
  const lostTool = (answer: Answer, evidence: Evidence): boolean =>
    earlierTurns(answer, evidence).some((turn) =>
      enabledTools(turn).some((id) => !enabledTools(answer).includes(id)),
    );
  return [
    answered("tools left out", ({ sent }) => dig(sent, "tools") === undefined),
    answered("an empty list", (it) => dig(it.sent, "tools") && enabledTools(it).length === 0),
    ...inEachLane(answered("no tools", (it) => enabledTools(it).length === 0)),
    ...ids.map((id) =>
      answered(`${id} alone`, (it) => toolsOf(it.exchange).join() === id, { whyNot: ifKeyLacks(id) }),
    ),
    answered("a country", ({ sent }) => dig(sent, "country")),
    answered("a follow-up without an earlier turn's tool", lostTool, { whyNot: ifKeyLacks(...ids) }),
    answered("a key with fewer tools", ({ intent }) => intent.key === "noTools", { needs: ["noTools"] }),
  ];
}

export const tools: Topic = ({ contract }) => {
  const all = contract.v3.tools;
  const reported = all.filter((tool) => tool.reported).map(({ id }) => id);
  return [
    must("v3.tools.only-enabled", {
      impact: "critical",
      statement: "An answer shows no sign of a tool that its own request did not enable",
      probes: ["v3.ask.*"],
      over: answers.where(({ exchange }) => !exchange.bodyOnly, "no answer came with its request"),
      cases: waysOn(all.map(({ id }) => id)),
      test: (answer, evidence) =>
        all
          .filter(({ id }) => !enabledTools(answer).includes(id))
          .flatMap((tool) => {
            const call = callsOf(answer).find((it) => it.tool === tool.id);
            const [reference] = call ? [] : freshReferences(tool, answer, evidence);
            const sign = call ?? (reference && { frame: reference.frame, pointer: `${reference.path}/kind` });
            const what = call ? "a call" : `a ${tool.reference} reference`;
            const tools = JSON.stringify(dig(answer.sent, "tools")) ?? "left out";
            return sign
              ? {
                  tool: tool.id,
                  frame: sign.frame,
                  mark: markAt(sign.pointer),
                  leaks: PAYLOADS,
                  message: `there is ${what}, with tools ${tools}`,
                  ...mild(call),
                }
              : [];
          }),
    }),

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
            tool: call.tool,
            frame: call.frame,
            mark: markAt(call.pointer),
            leaks: PAYLOADS,
            message: `${excerpt(call.tool)} is reported as a call`,
            ...mild(call),
          })),
    }),

    ...all.filter(leavesSign).map(delivers),
  ];
};
