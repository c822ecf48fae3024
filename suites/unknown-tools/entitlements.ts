import { type Case, Subjects } from "../../lib/model/checks/check.ts";
import { STATUS } from "../../lib/model/checks/mark.ts";
import { breach, unseen } from "../../lib/model/checks/outcome.ts";
import { assuming } from "../../lib/model/checks/premises.ts";
import { quoted } from "../../lib/model/checks/quote.ts";
import { type Exchange, isPaid } from "../../lib/model/runs/exchange.ts";
import { freeBody, freeRequest, plainBody } from "../shared/requests/bodies.ts";
import { delivered, nthDelivery } from "../shared/requests/delivery.ts";
import { FOLLOW_UP } from "../shared/subjects/cases.ts";
import {
  answeredWith,
  blockIfUnusable,
  isUnusable,
  lacksTool,
  namingTools,
  showing,
} from "../shared/subjects/keys.ts";
import { atGate, expectError, type Reply, repliesTo } from "../shared/subjects/reply.ts";
import { continuedThread, enabledTools } from "../shared/subjects/v3-answer.ts";
import { guide, type Section, withUsual } from "../shared/topic.ts";

const { must } = withUsual({ source: guide("An id you are not provisioned for") });

export const entitlements: Section = (context) => {
  const { contract, scope } = context;
  const ids = contract.v3.tools.map(({ id }) => id);
  // The key lacks at least one tool, so every rotation of the full list must be refused, wherever that tool stands.
  const rotations = ids.map((_, at) => [...ids.slice(at), ...ids.slice(0, at)]);
  // Where its tools are known, each that it lacks is tried alone, and after those that it has.
  const has = scope.limitedTools;
  const lacking = ids.filter((id) => !has?.includes(id));
  const lists = has ? lacking.flatMap((id) => [[id], [...has, id]]) : rotations;
  const eachAlone: Case<Reply>[] = has
    ? lacking.map((id) => ({ name: `${id} alone`, is: (reply) => enabledTools(reply).join() === id }))
    : [
        {
          name: "each tool alone",
          is: () => false,
          whyNot: () => ({ unseen: "needs", need: "limitedTools" }),
        },
      ];
  const perTool = new Subjects("tool", "no request showed which tools the key has", (evidence) =>
    ids.flatMap((tool) => {
      const shown = showing(tool, evidence);
      return shown ? [{ exchange: shown.exchange, tool, has: shown.ok }] : [];
    }),
  );

  return [
    must("v3.tools.not-enabled", {
      impact: "critical",
      statement: "A known tool that the key lacks gets 403 tool_not_enabled, anywhere in the list",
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
          return unseen("the server answered 404 for the made-up thread_id before it checked the tools");
        }
        if (!reply.ok && reply.status > 403 && continuedThread(reply))
          return unseen("an error about the thread came first");
        return atGate(reply, expectError(reply, 403, "tool_not_enabled", context.contract));
      },
    }),

    must("v3.tools.consistent", {
      statement: "A tool that a key may use in one request is not refused in another",
      probes: ["v3.ask.tool.*", "v3.body.accepted-variations"],
      over: namingTools,
      test(reply, evidence) {
        const tools = enabledTools(reply);
        if (reply.ok || !tools.every((tool) => answeredWith(tool, evidence, reply.intent.caller)))
          return undefined;
        const message = `the server answered 403 for the tools ${quoted(tools)}, though it allowed this key each of them in other requests`;
        return assuming("known-key", breach("rejected", message, STATUS));
      },
    }),

    must("v3.tools.provisioned", {
      statement: "The key has the tools that --tools lists; an extra tool warns",
      probes: scope.tools ? ["v3.ask.tool.*"] : [],
      whyNot: () => (scope.tools ? undefined : { unseen: "needs", need: "tools" }),
      over: perTool.where(() => scope.tools),
      test({ tool, has }) {
        if (has === scope.tools?.includes(tool)) return undefined;
        return has
          ? { mistake: "unexpected", soft: true, message: `the key has ${tool}, which --tools does not list` }
          : assuming(
              "known-key",
              breach(
                "missing",
                `the server refused ${tool} with 403, though --tools says that the key has it`,
              ),
            );
      },
    }),
    {
      id: "v3.tools.not-enabled",
      needs: ["noTools"],
      cost: { requests: lists.length + 2, answers: 0 },
      async run(session) {
        const key = "noTools";
        const control = await session.send({ ...freeRequest(context, "valid", "a valid body"), key });
        if (blockIfUnusable(session, control)) return;
        // A thread that does not exist keeps a lax server free, unless the target looks for it first.
        let noSuchThread = control !== undefined && !isPaid(control);
        for (const [at, tools] of lists.entries()) {
          const send = (): Promise<Exchange | undefined> => {
            const base = noSuchThread ? freeBody(context) : plainBody(context, "v3");
            const body = { ...base, tools, stream: at % 2 === 0 };
            const label = `a key that lacks one of ${tools}`;
            return session.send(
              delivered({ purpose: "lacking-tool", label, key, body, noSuchThread }, nthDelivery(at)),
            );
          };
          let exchange = await send();
          if (at === 0 && exchange?.response?.status === 404) {
            noSuchThread = false;
            exchange = await send();
          }
          if (!exchange || isUnusable(exchange)) return;
        }
      },
    },
  ];
};
