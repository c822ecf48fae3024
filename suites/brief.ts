// The answers that a filtered run pays for. Each walk here is one or two turns, and lists the checks that it is sent for.
// A check that no walk lists gets its own probes. test/inner-loop.test.ts holds that these try every case of their checks.

import type { CheckId, Glob } from "../lib/model/api/ids.ts";
import type { Api, Lane } from "../lib/model/api/terms.ts";
import type { ApiProbe, Context, Probe } from "../lib/run/probe.ts";
import { contexts, plainBody, richMetadata, withFragileMetadata } from "./shared/requests/bodies.ts";
import { rejections } from "./shared/walks/seeded.ts";
import { GZIP } from "./shared/walks/settings.ts";
import { type Ask, ask, reconnect, type Step, type Walk } from "./shared/walks/steps.ts";
import { walking } from "./shared/walks/walking.ts";

type Served = (Glob<CheckId> | `${Api}.${string}`)[];
type Brief = [name: string, serves: Served, steps: Step[], rest?: Partial<Walk> & Pick<Probe, "needs">];

const ON_ANSWERS = ["answer.*", "references.*", "suggestions.*", "http.*"];
const refuse = (lane: Lane): Step => ({ do: "refuse", lane });
const REFUSED = { needs: ["refusedQuestion" as const] };

function v3Briefs(context: Context): Brief[] {
  const { tools, request } = context.contract.v3;
  const ids = tools.map(({ id }) => id);
  const answers = ON_ANSWERS.map((it) => `v3.${it}` as const);
  const textual = tools.filter((tool) => !tool.mayReplaceText).map(({ id }) => id);
  const country = request.properties?.country?.enum?.[0];
  // The question invites every tool, which shows any that is on unasked.
  const only = (id: string): Partial<Ask> => ({
    invites: [...new Set([id, ...ids])],
    fields: { tools: [id] },
  });
  const withText = { invites: textual, fields: { tools: textual, suggestions: true }, pasted: true };
  const eachTool = tools.flatMap(({ id, carrier, reported }): Brief[] => {
    const onPayloads = reported ? ["trimmed", "schema", "not-blank", "once"] : [];
    const names = [
      ...onPayloads,
      ...(reported ? (carrier === "input" ? ["no-text", "references"] : ["source-id"]) : []),
    ];
    const serves: Served = reported
      ? names.map((it) => `v3.payloads.${it}` as const)
      : ["v3.tools.unreported"];
    const streamed = ask("streamed", { ...only(id), during: [reconnect()] });
    return [
      [
        id,
        [`v3.tools.delivers.${id}`, "v3.tools.only-enabled", "v3.tools.consistent", "v3.tools.provisioned"],
        [streamed],
      ],
      [id, serves, [streamed, ask("json", only(id))]],
    ];
  });
  return [
    ["streamed", ["v3.stream.*", "v3.body.accepted", ...answers], [ask("streamed", withText)]],
    ["streamed", ["v3.json.*", ...answers], [ask("streamed", withText), ask("json", withText)]],
    ["gzip", ["v3.stream.live"], [ask("streamed", { headers: GZIP })]],
    [
      "no-tools",
      ["v3.tools.only-enabled", "v3.suggestions.only-when-asked"],
      [ask("streamed", { invites: ids }), ask("json", { invites: ids, fields: { tools: [], country } })],
    ],
    [
      "rejected",
      ["v3.errors.envelope"],
      [ask("streamed", { during: [{ do: "interrupt", lane: "json" }] }), ...rejections(context)],
    ],
    ["refused-json", ["v3.refusal.json", "v3.errors.envelope"], [refuse("json")], REFUSED],
    [
      "refused",
      ["v3.refusal.streamed", "v3.refusal.ends-answer", "v3.stream.done-last", "v3.stream.protocol-header"],
      [refuse("streamed")],
      REFUSED,
    ],
    ...eachTool,
  ];
}

function v2Briefs(context: Context): Brief[] {
  const answers = ON_ANSWERS.map((it) => `v2.${it}` as const);
  const { turns, summary } = contexts(context, "brief");
  const base = { ...plainBody(context, "v2"), metadata: richMetadata(context, context.scope.seed) };
  const rich = { base, spell: withFragileMetadata };
  return [
    [
      "streamed",
      ["v2.stream.*", "v2.body.accepted", ...answers],
      [ask("streamed", { fields: { context: summary }, pasted: true })],
      rich,
    ],
    [
      "json",
      ["v2.json.*", "v2.echo.*", "v2.body.*", ...answers],
      [ask("json", { fields: { context: turns }, pasted: true })],
      rich,
    ],
    ["gzip", ["v2.stream.live", "v2.stream.fresh-ids"], [ask("streamed", { headers: GZIP })], rich],
  ];
}

/** Walks of one name differ only in how far they go, so a plan sends the longest that it needs. */
export function briefProbes(context: Context): ApiProbe[] {
  const probesOf = (api: Api, briefs: Brief[]): ApiProbe[] =>
    briefs.map(([name, serves, steps, { needs, ...walk } = {}]) => ({
      ...walking(context, `${api}.brief.${name}`, { ...walk, steps }, { needs, serves }),
      api,
    }));
  return [...probesOf("v3", v3Briefs(context)), ...probesOf("v2", v2Briefs(context))];
}
