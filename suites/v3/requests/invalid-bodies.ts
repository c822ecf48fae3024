import type { Probe } from "../../../lib/run/probe.ts";
import { invalidRequest, mistakenBodies } from "../../common/requests/invalid-bodies.ts";
import { blockIfUnusable } from "../../subjects/keys.ts";
import { guide, reference, type Topic } from "../../topic.ts";
import { freeBody, randomFreeBodies } from "../bodies.ts";

export const invalidBodies: Topic = (context) => {
  const base = freeBody(context);
  const generated = mistakenBodies("v3", context, {
    base,
    twins: randomFreeBodies(context),
    baseProbe: "v3.body.accepted",
    kinds: [
      {
        id: "v3.body.unknown-field",
        statement: "Any unknown field gets 400, whatever its name or value",
        source: reference("v3", "response 400"),
        covers: ({ rule }) => rule === "unknown-field",
        probes: ["v3.ask.plain"],
      },
      {
        id: "v3.body.thread-id",
        statement: "A thread_id that is not a UUID gets 400",
        source: reference("v3", "request field thread_id"),
        covers: ({ path, rule }) => path[0] === "thread_id" && rule === "value",
      },
      {
        id: "v3.body.country",
        statement: "A country outside the documented ones gets 400",
        source: guide("Guideline jurisdiction"),
        covers: ({ path, rule }) => path[0] === "country" && rule === "value",
      },
      {
        id: "v3.tools.unknown-id",
        statement:
          "An id that is not a switchable tool gets 400 and not 403, anywhere in the list and for any key",
        source: guide("Switchable tools"),
        covers: ({ path }) => path[0] === "tools" && path.length > 1,
        probes: ["v3.tools.unknown-id-limited-key"],
      },
    ],
  });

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
