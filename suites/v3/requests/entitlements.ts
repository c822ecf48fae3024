import { type Case, check, type Evidence, Subjects } from "../../../lib/model/check.ts";
import { type Exchange, isPaid } from "../../../lib/model/exchange.ts";
import { STATUS } from "../../../lib/model/mark.ts";
import { isBreach, notApplicable, unseen } from "../../../lib/model/outcome.ts";
import type { Unseen } from "../../../lib/model/unseen.ts";
import type { Topic } from "../../../lib/run/probe.ts";
import { guide } from "../../common/sources.ts";
import { FOLLOW_UP } from "../../subjects/cases.ts";
import { blockIfUnusable, isUnusable, lacksTool } from "../../subjects/keys.ts";
import { atGate, expectError, posts, type Reply, repliesTo } from "../../subjects/reply.ts";
import { continuedThread, enabledTools, PAYLOADS } from "../../subjects/v3-answer.ts";
import { freeBody, plainBody } from "../bodies.ts";

const SOURCE = guide("An id you are not provisioned for");

/** The main key's valid requests that name a tool, and were either answered or refused for it. */
const namingTools = posts.where(
  (reply) =>
    reply.intent.key === "main" &&
    reply.intent.purpose !== "invalid" &&
    enabledTools(reply).length > 0 &&
    (reply.ok || lacksTool(reply.exchange)),
  "no request that names a tool was answered or refused",
);

const answeredWith = (tool: unknown, evidence: Evidence, caller?: string): Reply | undefined =>
  namingTools
    .in(evidence)
    .find(
      (reply) => reply.ok && reply.intent.caller === caller && enabledTools(reply).some((id) => id === tool),
    );

/** Whether the main key has a tool: undefined when no request showed it. */
export function keyHas(tool: string, evidence: Evidence): boolean | undefined {
  if (answeredWith(tool, evidence)) return true;
  return namingTools.in(evidence).some((reply) => enabledTools(reply).every((id) => id === tool))
    ? false
    : undefined;
}

export const entitlements: Topic = (context) => {
  const { contract, scope } = context;
  const ids = contract.v3.tools.map(({ id }) => id);
  // The key lacks at least one tool, so every rotation of the full list must be refused, wherever that tool stands.
  const rotations = ids.map((_, at) => [...ids.slice(at), ...ids.slice(0, at)]);
  // Where its tools are known, each that it lacks is tried alone, and after those that it has.
  const has = scope.limitedTools;
  const lists = has ? ids.filter((id) => !has.includes(id)).flatMap((id) => [[id], [...has, id]]) : rotations;
  const eachAlone: Case<Reply>[] = has
    ? ids
        .filter((id) => !has.includes(id))
        .map((id) => ({ name: `${id} alone`, is: (reply) => enabledTools(reply).join() === id }))
    : [
        {
          name: "each tool alone",
          is: () => false,
          whyNot: () => ({ unseen: "needs", need: "limitedTools" }),
        },
      ];
  const perTool = new Subjects("tool", "no request showed which tools the key has", (evidence) =>
    ids.flatMap((tool) => {
      const alone = namingTools.in(evidence).find((reply) => enabledTools(reply).every((id) => id === tool));
      const shown = answeredWith(tool, evidence) ?? alone;
      return shown ? [{ exchange: shown.exchange, tool, has: shown.ok }] : [];
    }),
  );

  return {
    checks: [
      check({
        id: "v3.tools.not-enabled",
        impact: "critical",
        level: "MUST",
        statement: "A known tool that the key lacks gets 403 tool_not_enabled, anywhere in the list",
        source: SOURCE,
        probes: ["v3.tools.not-enabled", "v3.ask.limited-key"],
        over: repliesTo("lacking-tool"),
        cases: [
          ...eachAlone,
          { name: "several tools at once", is: (reply) => enabledTools(reply).length > 1 },
          FOLLOW_UP,
        ],
        test(reply, evidence) {
          if (reply.status === 401) return unseen("the target refused the key");
          const toolsComeFirst = evidence.some((it) => it.intent.noSuchThread && lacksTool(it));
          if (reply.status === 404 && reply.intent.noSuchThread && !toolsComeFirst) {
            return unseen("the target looks for the thread before it looks at the tools");
          }
          if (!reply.ok && reply.status > 403 && continuedThread(reply))
            return unseen("an error about the thread came first");
          const outcome = expectError(reply, 403, "tool_not_enabled", context.contract);
          return atGate(reply, reply.ok && isBreach(outcome) ? { ...outcome, leaks: PAYLOADS } : outcome);
        },
      }),

      check({
        id: "v3.tools.consistent",
        level: "MUST",
        statement: "A tool that a key may use in one request is not refused in another",
        source: SOURCE,
        probes: ["v3.ask.tool.*", "v3.body.accepted-variations"],
        over: namingTools,
        test(reply, evidence) {
          const tools = enabledTools(reply);
          if (reply.ok || !tools.every((tool) => answeredWith(tool, evidence, reply.intent.caller)))
            return undefined;
          return {
            message: `got 403 for ${JSON.stringify(tools)}, though each of them is answered elsewhere`,
            mark: STATUS,
          };
        },
      }),

      check({
        id: "v3.tools.provisioned",
        level: "MUST",
        statement: "The key has the tools that --tools lists; an extra tool warns",
        source: SOURCE,
        probes: scope.tools ? ["v3.ask.tool.*"] : [],
        whyNot: () => (scope.tools ? undefined : { unseen: "needs", need: "tools" }),
        over: perTool.where(() => scope.tools, "no request showed which tools the key has"),
        test({ tool, has }) {
          if (has === scope.tools?.includes(tool)) return undefined;
          return has
            ? { soft: true, message: `the key has ${tool}, which --tools does not list` }
            : `the key lacks ${tool} (403)`;
        },
      }),
    ],
    probes: [
      {
        id: "v3.tools.not-enabled",
        needs: ["noTools"],
        cost: { requests: lists.length + 2, answers: 0 },
        async run(session) {
          const key = "noTools";
          const control = await session.send({
            purpose: "valid",
            label: "a valid body",
            key,
            body: freeBody(context),
            noSuchThread: true,
          });
          if (blockIfUnusable(session, control)) return;
          // A thread that does not exist keeps a lax server free, unless the target looks for it first.
          let noSuchThread = !isPaid(control);
          for (const [at, tools] of lists.entries()) {
            const send = (): Promise<Exchange> => {
              const body = { ...(noSuchThread ? freeBody : plainBody)(context), tools, stream: at % 2 === 0 };
              return session.send({
                purpose: "lacking-tool",
                label: `a key that lacks one of ${tools}`,
                key,
                body,
                noSuchThread,
              });
            };
            let exchange = await send();
            if (at === 0 && exchange.response?.status === 404) {
              noSuchThread = false;
              exchange = await send();
            }
            if (isPaid(exchange) || isUnusable(exchange)) return;
          }
        },
      },
    ],
  };
};

/** Skips what only these tools can show, once the main key is seen to lack them all. */
export function ifKeyLacks(...ids: string[]): (evidence: Evidence) => Unseen | undefined {
  return (evidence) =>
    ids.every((id) => keyHas(id, evidence) === false)
      ? notApplicable(`the key lacks ${ids.join(", ")}`)
      : undefined;
}
