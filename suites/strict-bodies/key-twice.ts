// A key that is given twice. Parsers differ on which value counts, so two layers of a server can read two requests.

import type { Json, JsonObject } from "../../lib/basics/json.ts";
import { violations } from "../../lib/contract/validate.ts";
import { longQuestion } from "../../lib/generate/long-question.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import type { Evidence } from "../../lib/model/checks/check.ts";
import { STATUS } from "../../lib/model/checks/mark.ts";
import { type Breach, type Outcome, unseen } from "../../lib/model/checks/outcome.ts";
import type { Context, Outgoing, Session } from "../../lib/run/probe.ts";
import { freeBody, plainBody } from "../shared/requests/bodies.ts";
import { answerOf } from "../shared/subjects/answer.ts";
import { lacksTool } from "../shared/subjects/keys.ts";
import { mismatch, type Reply, repliesTo } from "../shared/subjects/reply.ts";
import { shows } from "../shared/subjects/v3-answer.ts";
import { must, reference, type Section } from "../shared/topic.ts";
import { question } from "../shared/walks/questions.ts";

function twice(base: JsonObject, name: string, values: [Json, Json], which: string): Outgoing {
  const [first, last] = values.map((value) => `"${name}":${JSON.stringify(value)}`);
  const rest = JSON.stringify({ ...base, [name]: undefined }).slice(1, -1);
  const noSuchThread = base.thread_id !== undefined;
  return {
    purpose: "key-twice",
    label: `${name} given twice, ${which}`,
    text: `{${first},${rest},${last}}`,
    noSuchThread,
  };
}

/** A field with an invalid value, and with a valid one that gets `status` at no cost. */
interface Pair {
  base: JsonObject;
  name: string;
  valid: Json;
  invalid: Json;
  status: number;
}

const PAIRS: Record<Api, (context: Context) => Pair> = {
  v3: (context) => ({
    base: freeBody(context),
    name: "tools",
    valid: [],
    invalid: ["noSuchTool"],
    status: 404,
  }),
  v2: (context) => ({
    base: { ...plainBody(context, "v2"), stream: false },
    name: "question",
    valid: longQuestion(context.contract.v2.questionLimit + 1000),
    invalid: "",
    status: 413,
  }),
};

const repeated = repliesTo("key-twice");

export const keyTwice: Section = (context, api) => {
  const { contract } = context;
  const { base, name, valid, invalid, status } = PAIRS[api](context);
  const tools = name === "tools" ? contract.v3.tools : [];
  const ids = tools.map(({ id }) => id);
  const isOfPair = ({ intent }: Reply): boolean => intent.key === "main" && intent.step !== "ask";

  /** The values that validation took: it let a request through only if it took the valid one. */
  const validated = (evidence: Evidence): ("first" | "last")[] =>
    repeated
      .in(evidence)
      .filter((it) => isOfPair(it) && it.status === status)
      .map(({ sent }) => (violations(contract[api].request, sent).length > 0 ? "first" : "last"));

  const disagree = (path: string, message: string): Breach => ({
    mistake: "accepted",
    path,
    message,
    mark: STATUS,
  });

  function test(reply: Reply, evidence: Evidence): Outcome {
    const [taken, other] = validated(evidence);
    const isUnchecked = evidence.some(
      ({ intent, response }) =>
        intent.mistake?.path[0] === name && intent.mistake.rule === "value" && response?.status === status,
    );
    if (reply.status === 400) return undefined;
    if (isUnchecked) return unseen(`an invalid ${name} gets through even when it is given once`);
    if (isOfPair(reply)) {
      if (reply.status !== status) return mismatch(reply, `400 or ${status}`);
      return other && other !== taken
        ? disagree(
            "validation",
            "the server accepted the request whether the invalid value came first or last, so an invalid value gets past validation",
          )
        : undefined;
    }
    if (!taken || other) return unseen("validation did not show which value it takes");
    if (reply.intent.key === "main") {
      const answer = answerOf(reply.exchange);
      const ran = answer && tools.find((tool) => shows(tool, answer));
      return (
        ran && {
          mistake: "accepted",
          path: "the model",
          message: `validation read the ${taken} value, an empty list, but the server used the other one and ran ${ran.id}`,
        }
      );
    }
    const isGated = evidence.some((it) => it.intent.noSuchThread && lacksTool(it));
    const gated = lacksTool(reply.exchange) ? "last" : reply.status === 404 && isGated ? "first" : undefined;
    if (!gated) return unseen("the reply did not show which value the key's tools are checked against");
    return gated === taken
      ? undefined
      : disagree(
          "entitlement",
          `validation reads the ${taken} value, but the API key's tools are checked against the ${gated} one`,
        );
  }

  async function run(session: Session): Promise<void> {
    await session.send(twice(base, name, [valid, invalid], "the last time invalid"));
    await session.send(twice(base, name, [invalid, valid], "the first time invalid"));
    if (tools.length === 0) return;
    if (session.credentials.noTools !== undefined)
      await session.send({
        ...twice(base, name, [[], ids], "the last time with one that the key lacks"),
        key: "noTools",
      });
    // Nearly every parser takes the last value. Where validation does too, only the full profile pays for an answer.
    const taken = validated(session.evidence()).join();
    if (taken !== "first" && (taken !== "last" || context.scope.profile !== "full")) return;
    const asking = { ...plainBody(context, api), question: question(context, ids), stream: false };
    await session.sendSpare({
      ...twice(asking, name, taken === "first" ? [[], ids] : [ids, []], `the ${taken} time empty`),
      step: "ask",
      paid: true,
    });
  }

  const id = `${api}.body.key-twice` as const;
  return [
    must(id, {
      statement:
        "A field that is given twice gets 400, or every part of the server reads the same one of its values",
      source: reference(api, "request body"),
      probes: tools.length > 0 ? [id, "v3.tools.not-enabled"] : [id],
      over: repeated,
      test,
    }),
    { id, round: "variations", cost: { requests: tools.length > 0 ? 3 : 2, answers: 0 }, run },
  ];
};
