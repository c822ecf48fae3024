import fc from "fast-check";
import { draw } from "../../../lib/generate/seed.ts";
import { API, isTerminal } from "../../../lib/model/apis.ts";
import { check } from "../../../lib/model/check.ts";
import type { Exchange } from "../../../lib/model/exchange.ts";
import type { JsonObject } from "../../../lib/model/json.ts";
import { unseen } from "../../../lib/model/outcome.ts";
import type { Api } from "../../../lib/model/terms.ts";
import type { Catalogue, Outgoing, Session } from "../../../lib/run/probe.ts";
import { streamOf } from "../../../lib/wire/read.ts";
import { framingFault } from "../../subjects/answer.ts";
import { excerpt, repliesTo, statusOf } from "../../subjects/reply.ts";
import { reference } from "../sources.ts";
import { describeShortEnd } from "./stream.ts";

/** Starts an answer, drops it at its first text, and reconnects; strangers try first, while it is still running. */
export async function dropAndResume(api: Api, session: Session, body: JsonObject): Promise<Exchange> {
  const dropped = await session.send({
    purpose: "question",
    label: "a stream to drop",
    body,
    paid: true,
    watcher: { onFrame: ({ type }) => type === "text-delta" },
  });
  const { path, header, idIn } = API[api].resume;
  const id = streamOf(dropped)?.frames.map(idIn).find(Boolean) ?? dropped.response?.headers[header];
  if (typeof id !== "string" || !id.isWellFormed() || !streamOf(dropped)) return dropped;
  const get = (outgoing: Outgoing, target = id): Promise<Exchange> =>
    session.send({ method: "GET", path: path(encodeURIComponent(target)), urgent: true, ...outgoing });

  if (session.wants(`${api}.resume.private`)) {
    const stranger = { purpose: "resume-as-stranger" as const, watcher: { onFrame: () => true } };
    const unknown = draw(fc.uuid({ version: 4 }), session.seed);
    await get({ ...stranger, label: "reconnecting with no key", key: "none" });
    await get({ ...stranger, label: "reconnecting to an unknown id" }, unknown);
    if (session.credentials.otherPartner) {
      await get({ ...stranger, label: "reconnecting as another partner", key: "otherPartner" });
    }
  }
  await get({ purpose: "resume", label: "reconnecting after a drop" });
  return dropped;
}

/** The routes are named but not specified, so these only warn. */
export function resume(api: Api, base: JsonObject): Catalogue {
  const source = reference(api, "introduction");
  const id = `${api}.resume` as const;
  return {
    probes: [
      {
        id,
        cost: { requests: 5, answers: 1 },
        run: async (session) => void (await dropAndResume(api, session, base)),
      },
    ],
    checks: [
      check({
        id: `${id}.stream`,
        level: "SHOULD",
        statement:
          "After a drop, the reconnect route gives a well-formed stream to its end, or 204 once it is over",
        source,
        probes: [id],
        over: repliesTo("resume"),
        test(reply) {
          const { exchange, status } = reply;
          const stream = streamOf(exchange);
          if (status === 204) return undefined;
          if (["limit", "hung-up"].includes(exchange.ending.kind))
            return unseen("the stream was not read to its end");
          if (!stream || reply.mediaType !== "text/event-stream")
            return `got ${statusOf(reply)}, and no event stream`;
          const fault = framingFault(stream);
          if (fault) return { frame: fault.frame, message: `${fault.what}: ${excerpt(fault.text)}` };
          return stream.frames.some((frame) => isTerminal(api, frame))
            ? undefined
            : describeShortEnd(exchange, stream);
        },
      }),

      check({
        id: `${id}.private`,
        level: "SHOULD",
        statement:
          "The reconnect route gives no stream without a key, for an unknown id, or to another partner",
        source,
        probes: [id],
        over: repliesTo("resume-as-stranger"),
        test: ({ exchange, intent }) => {
          const served = streamOf(exchange)?.frames.some(({ type }) => type !== "error" && type !== "[DONE]");
          return served ? { path: intent.label, message: "got a stream" } : undefined;
        },
      }),
    ],
  };
}
