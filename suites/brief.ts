// The answers that a filtered run pays for: short walks, each with the checks that it is sent for. A check that no walk
// lists gets its own probes. test/inner-loop.test.ts holds that a check run alone tries all the cases of a whole run.

import type { Tool } from "../lib/contract/contract.ts";
import type { Api, Lane } from "../lib/model/api/terms.ts";
import type { ApiProbe, Context, Probe } from "../lib/run/probe.ts";
import { contexts, richMetadata, withFragileMetadata } from "./shared/requests/bodies.ts";
import { rejections } from "./shared/walks/seeded.ts";
import { GZIP } from "./shared/walks/settings.ts";
import {
  type Ask,
  againWithoutTools,
  ask,
  reconnect,
  rejection,
  STRANGERS_RECONNECT,
  type Step,
  type Visit,
  type Walk,
  withResult,
} from "./shared/walks/steps.ts";
import { walking } from "./shared/walks/walking.ts";

/** `serves` is globs of checks, without their API. Walks of one name differ only in how far they go. */
type Brief = [name: string, serves: string[], steps: Step[], rest?: Pick<Walk, "key"> & Pick<Probe, "needs">];

const ON_ANSWERS = ["answer", "references", "suggestions", "http"];
/** The checks on each frame, which meet other frames in a refusal and in a handout. */
const ON_FRAMES = ["framing", "frame-fields", "extra-fields", "no-v2-events"].map((it) => `stream.${it}`);
const visit = (kind: "interrupt" | "stranger" | "refuse", lane: Lane): Visit => ({ do: kind, lane });

/** The checks on a spec's other operations, which may need an answer's ids. */
function onRoutes({ contract }: Context, api: Api): string[] {
  return contract.routes.some((it) => it.api === api) ? ["routes"] : [];
}

/** A tool in each lane. The question invites every tool, which shows any that is on unasked. */
function toolBriefs({ id, carrier, reported }: Tool, tools: Tool[], country: Ask["fields"]): Brief[] {
  const ids = tools.map((it) => it.id);
  const only = { invites: [...new Set([id, ...ids])], fields: { tools: [id], ...country } };
  const own = carrier === "input" ? ["no-text", "references"] : ["source-id"];
  const onPayloads = ["trimmed", "schema", "not-blank", "once", "no-copy", ...own].map(
    (it) => `payloads.${it}`,
  );
  const serves = [`tools.delivers.${id}`, ...(reported ? onPayloads : ["tools.unreported"])];
  const [streamed, json] = [ask("streamed", { ...only, during: [reconnect()] }), ask("json", only)];
  const onTools = ["only-enabled", "consistent", "provisioned"].map((it) => `tools.${it}`);
  return [
    [id, [...serves, ...onTools], [streamed]],
    // A handout or letter owes references only on a first turn.
    carrier === "input"
      ? [`${id}-json`, serves, [ask("json", withResult(id, tools))]]
      : [id, serves, [streamed, json]],
  ];
}

function v3Briefs(context: Context): Brief[] {
  const { tools, request } = context.contract.v3;
  const ids = tools.map(({ id }) => id);
  const textual = tools.filter((tool) => !tool.mayReplaceText).map(({ id }) => id);
  const written = tools
    .filter(({ carrier }) => carrier === "input")
    .map(({ id }) => id)
    .slice(0, 1);
  const withText = { invites: textual, fields: { tools: textual, suggestions: true }, pasted: true };
  const texts = [ask("streamed", { ...withText, during: [reconnect()] }), ask("json", withText)];
  const [interrupted, disturbed] = [visit("interrupt", "json"), visit("interrupt", "streamed")];
  const visits = [disturbed, reconnect(), ...STRANGERS_RECONNECT, visit("stranger", "streamed"), interrupted];
  const busy = [ask("streamed", { during: visits }), ...rejections(context), visit("stranger", "json")];
  const after = [visit("refuse", "json"), ask("streamed", { do: "drop" }), ask("json"), ask("streamed")];
  const lacking = rejection("streamed", "lacking-tool", "a tool that the key lacks", {
    fields: { tools: ids },
  });
  const refused = { needs: ["refusedQuestion" as const] };
  const onStops = ["refusal.streamed", "refusal.ends-answer", "stream.done-last", "stream.protocol-header"];
  return [
    ["text", ["stream", "body.accepted"], texts.slice(0, 1)],
    ["text", ["json", "threads.id", ...onRoutes(context, "v3"), ...ON_ANSWERS], texts],
    ["written", ON_FRAMES, [ask("streamed", { invites: written, fields: { tools: written } })]],
    ["gzip", ["stream.live"], [ask("streamed", { headers: GZIP })]],
    ["gzip", ["answer.lanes-alike"], [ask("streamed", { headers: GZIP }), ask("json")]],
    ["busy", ["errors.envelope", "threads.busy", "threads.isolated", "resume", "limits.question"], busy],
    ["busy", ["threads.follow-up"], [...busy, ...after]],
    [
      "again",
      ["threads.new"],
      [ask("json"), ask("json", { do: "again", newThread: true }), ask("streamed", { newThread: true })],
    ],
    ["refused-json", ["refusal.json", "errors.envelope"], [visit("refuse", "json")], refused],
    ["refused", [...onStops, ...ON_FRAMES], [visit("refuse", "streamed")], refused],
    [
      "no-tools",
      ["tools.only-enabled", "suggestions.only-when-asked"],
      [
        ask("streamed", { invites: ids, fields: { tools: textual } }),
        ask("json", { invites: ids, beside: againWithoutTools("streamed") }),
      ],
    ],
    [
      "limited-key",
      ["tools.only-enabled", "tools.not-enabled"],
      [ask("json", { invites: ids }), lacking],
      { key: "noTools", needs: ["noTools"] },
    ],
    ...written.map(
      (id): Brief => ["two-payloads", ["payloads.trimmed"], [ask("streamed", withResult(id, tools))]],
    ),
    ...tools.flatMap((tool) => toolBriefs(tool, tools, { country: request.properties?.country?.enum?.[0] })),
  ];
}

function v2Briefs(context: Context): Brief[] {
  const { turns, summary } = contexts(context, "brief");
  const gzip = ask("streamed", { headers: GZIP });
  return [
    [
      "streamed",
      ["stream", "echo", "body.accepted", ...onRoutes(context, "v2"), ...ON_ANSWERS],
      [ask("streamed", { fields: { context: summary }, pasted: true })],
    ],
    [
      "json",
      ["json", "echo", "body", ...ON_ANSWERS],
      [ask("json", { fields: { context: turns }, pasted: true })],
    ],
    ["gzip", ["stream.live", "stream.fresh-ids", "answer.sources"], [gzip]],
    ["gzip", ["answer.lanes-alike"], [gzip, ask("json")]],
  ];
}

export function briefProbes(context: Context): ApiProbe[] {
  const probesOf = (api: Api, briefs: Brief[], shared?: Partial<Walk>): ApiProbe[] =>
    briefs.map(([name, globs, steps, { needs, key } = {}]) => {
      const serves = globs.map((glob) => `${api}.${glob}`);
      return {
        ...walking(context, `${api}.brief.${name}`, { ...shared, key, steps }, { needs, serves }),
        api,
      };
    });
  const echoed = {
    base: { metadata: richMetadata(context, context.scope.seed) },
    spell: withFragileMetadata,
  };
  return [...probesOf("v3", v3Briefs(context)), ...probesOf("v2", v2Briefs(context), echoed)];
}
