import { dig } from "../../lib/basics/json.ts";
import type { Case, Evidence } from "../../lib/model/checks/check.ts";
import { markAt } from "../../lib/model/checks/mark.ts";
import { quoted } from "../../lib/model/checks/quote.ts";
import type { Probe } from "../../lib/run/probe.ts";
import { toolsOf } from "../../lib/wire/turn.ts";
import { freeBody } from "../shared/requests/bodies.ts";
import { invalidRequest, mistakenBodies } from "../shared/requests/invalid-bodies.ts";
import { type Answer, answers, asSent } from "../shared/subjects/answer.ts";
import { answered, inEachLane } from "../shared/subjects/cases.ts";
import { blockIfUnusable, ifKeyLacks } from "../shared/subjects/keys.ts";
import { freshReferences, ifCarriedOver, ifRefused } from "../shared/subjects/tools.ts";
import { callsOf, earlierTurns, enabledTools } from "../shared/subjects/v3-answer.ts";
import { guide, must, type Section, type Topic } from "../shared/topic.ts";
import { entitlements } from "./entitlements.ts";

const unknownIds: Section = (context) => {
  const base = freeBody(context);
  const generated = mistakenBodies(context, "v3", [
    {
      id: "v3.tools.unknown-id",
      statement: "An unknown tool id gets 400 and not 403, anywhere in the list and for any key",
      source: guide("Switchable tools"),
      probes: ["v3.tools.unknown-id-limited-key"],
    },
  ]);

  const withLimitedKey: Probe = {
    id: "v3.tools.unknown-id-limited-key",
    round: "variations",
    needs: ["noTools"],
    cost: { requests: 3, answers: 0 },
    async run(session) {
      const key = "noTools";
      const control = await session.sendPlain({
        purpose: "valid",
        label: "a valid body",
        key,
        urgent: false,
        repeat: false,
      });
      if (blockIfUnusable(session, control)) return;
      // After the known ids, so that a server which checks entitlements first meets one that the key lacks.
      for (const before of [[], context.contract.v3.tools.map(({ id }) => id)]) {
        const mistake = { rule: "value", path: ["tools", before.length], value: "noSuchTool" } as const;
        const outgoing = invalidRequest(
          "v3",
          { body: { ...base, tools: [...before, mistake.value] }, mistake },
          base,
        );
        await session.send({ ...outgoing, key, label: `${outgoing.label}, with a key that lacks a tool` });
      }
    },
  };
  return [...generated, withLimitedKey];
};

/** The situations in which a server might run a tool that the request did not enable. */
function waysOn(ids: string[]): Case<Answer>[] {
  const lostTool = (answer: Answer, evidence: Evidence): boolean =>
    earlierTurns(answer, evidence).some((turn) =>
      enabledTools(turn).some((id) => !enabledTools(answer).includes(id)),
    );
  const metOtherTools = ({ exchange }: Answer, evidence: Evidence): boolean =>
    answers
      .in(evidence)
      .some(
        ({ exchange: other }) =>
          other.sentAt < exchange.ending.at &&
          exchange.sentAt < other.ending.at &&
          toolsOf(other).some((id) => !toolsOf(exchange).includes(id)),
      );
  return [
    answered("two questions at once with different tools", metOtherTools, { whyNot: ifKeyLacks(...ids) }),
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

const onlyEnabled: Section = ({ contract }) => [
  must("v3.tools.only-enabled", {
    crossTalk: "sometimes",
    impact: "critical",
    statement: "An answer shows no sign of a tool that its own request did not enable",
    source: guide("Verifying which tools ran"),
    probes: ["v3.ask.*"],
    over: answers.where(({ exchange }) => !exchange.bodyOnly, "no answer came with its request"),
    cases: waysOn(contract.v3.tools.map(({ id }) => id)),
    test: (answer, evidence) =>
      contract.v3.tools
        .filter(({ id }) => !enabledTools(answer).includes(id))
        .flatMap((tool) => {
          const call = callsOf(asSent(answer)).find((it) => it.tool === tool.id);
          const [reference] = call ? [] : freshReferences(tool, asSent(answer), evidence);
          const sign = call ?? (reference && { frame: reference.frame, pointer: `${reference.path}/kind` });
          const what = call ? `a call of ${tool.id}` : `a ${tool.reference} reference`;
          const enabled = enabledTools(answer);
          return sign
            ? {
                mistake: "unexpected",
                tool: tool.id,
                frame: sign.frame,
                mark: markAt(sign.pointer),
                message: `the answer has ${what}, though the request enabled ${enabled.length > 0 ? `only ${quoted(enabled)}` : "no tools"}`,
                ...ifRefused(call),
                ...ifCarriedOver(answer, call),
              }
            : [];
        }),
  }),
];

export const unknownTools: Topic = { v3: [unknownIds, entitlements, onlyEnabled] };
