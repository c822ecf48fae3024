import { check } from "../../../lib/model/check.ts";
import type { JsonObject } from "../../../lib/model/json.ts";
import type { Api } from "../../../lib/model/terms.ts";
import type { Catalogue } from "../../../lib/run/probe.ts";
import { repliesTo } from "../../subjects/reply.ts";
import { reference } from "../sources.ts";
import { expectRejection, firstAndVariations } from "./invalid-bodies.ts";

/** Bodies that are no JSON at all, made from a valid one. */
export function unparsable(api: Api, base: JsonObject): Catalogue {
  const id = `${api}.body.not-json` as const;
  const open = JSON.stringify(base).slice(0, -1);
  const texts = { "JSON cut short": open, "JSON with a trailing comma": `${open},}`, "no body": undefined };
  return {
    checks: [
      check({
        id,
        level: "MUST",
        impact: "minor",
        statement: "A body that is absent or not JSON gets 400",
        source: reference(api, "response 400"),
        probes: [`${id}*`],
        over: repliesTo("unparsable"),
        test: expectRejection,
      }),
    ],
    probes: firstAndVariations(
      id,
      Object.entries(texts).map(([label, text]) => ({ purpose: "unparsable", label, text })),
    ),
  };
}
