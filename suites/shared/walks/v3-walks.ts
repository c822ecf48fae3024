// The paid questions of v3. There are few, so each walk tests one tool together with one disturbance of its thread,
// such as a drop.

import type { JsonObject } from "../../../lib/basics/json.ts";
import type { Tool } from "../../../lib/contract/contract.ts";
import type { ProbeId } from "../../../lib/model/api/ids.ts";
import type { KeyRole, Lane } from "../../../lib/model/api/terms.ts";
import type { Context, Probe } from "../../../lib/run/probe.ts";
import type { Section } from "../topic.ts";
import { rejections, seededWalks } from "./seeded.ts";
import { CLIENT_HEADERS, CoveringTable, GZIP, newSettings } from "./settings.ts";
import {
  type Ask,
  againWithoutTools,
  ask,
  isAsk,
  reconnect,
  rejection,
  STRANGERS_RECONNECT,
  type Step,
  toolOf,
  type Visit,
  withResult,
} from "./steps.ts";
import { walking } from "./walking.ts";

const interrupt = (lane: Lane): Visit => ({ do: "interrupt", lane });
const stranger = (lane: Lane): Visit => ({ do: "stranger", lane });
const recalls = true;
/** A question of this many characters shows a server that truncates or summarizes stored turns. */
const LONG_TURN = 6000;
/** The same question is asked in two threads. A cache keyed on the question alone would give one the other's answer. */
const common = (ids: string[]): Ask => ask("streamed", { invites: ids, common: true, recalls, headers: {} });

/** The ways in which a question can enable and invite one tool. */
interface Uses {
  ids: string[];
  next: string;
  /** The longest question, if that is known. In a follow-up, it shows a limit that counts the history too. */
  longest: number | undefined;
  on: Partial<Ask>;
  /** The tool is listed twice, and the question invites every tool. That shows any other tool that it switches on. */
  amongAll: Partial<Ask>;
  withNext: Partial<Ask>;
  withResult: Partial<Ask>;
  /** A bare question for the drug tool, which a plain follow-up can refer to. */
  onADrug: Partial<Ask>;
  off: Partial<Ask>;
  /** Every second tool is enabled, and the rest, this one among them, are invited. */
  offAmongOthers: Partial<Ask>;
}

function usesOf(tools: Tool[], at: number, longest: number | undefined): Uses {
  const ids = tools.map(({ id }) => id);
  const [id = "", next = id] = [ids[at], ids[(at + 1) % ids.length]];
  const all = [...new Set([id, ...ids])];
  const drug = [ids.includes("drug") ? "drug" : id];
  const half = (parity: number): string[] => ids.filter((_, other) => (other + at) % 2 === parity);
  return {
    ids,
    next,
    longest,
    on: { invites: [id], fields: { tools: [id] } },
    amongAll: { invites: all, fields: { tools: [id, id] } },
    withNext: { invites: [id, next], fields: { tools: [next, id] } },
    withResult: withResult(id, tools),
    onADrug: { invites: drug, fields: { tools: drug }, plain: true },
    off: { invites: [id], about: `${id} invited but off` },
    offAmongOthers: { invites: half(0), fields: { tools: half(1) }, about: `${id} invited, others on` },
  };
}

/**
 * Each tool gets one of these pairs of walks. The first of a pair is sent in every run, and the second in the full
 * profile.
 */
const THEMES: ((uses: Uses) => [Step[], Step[]])[] = [
  ({ on, off, amongAll, withNext, offAmongOthers }) => [
    [
      // It invites every tool, to show any that reach it from the questions of other walks.
      ask("streamed", { ...off, invites: amongAll.invites, do: "drop" }),
      { ...reconnect(), during: [interrupt("streamed")] },
      // If this one replays from the start, it shows what the one before left out.
      reconnect(),
      ask("streamed", {
        ...amongAll,
        recalls,
        during: [reconnect(), interrupt("streamed"), stranger("json")],
      }),
      ask("json", { ...withNext, recalls }),
    ],
    [
      ask("json", on),
      ask("streamed", { ...offAmongOthers, do: "drop" }),
      ask("streamed", { ...withNext, recalls }),
    ],
  ],
  ({ on, off, amongAll, onADrug }) => [
    [
      ask("streamed", { ...amongAll, during: [reconnect()] }),
      ask("json", { ...onADrug, newThread: true }),
      ask("streamed", { fields: onADrug.fields, do: "together", plain: true, recalls }),
    ],
    [
      ask("json", on),
      ask("json", { ...off, do: "together" }),
      ask("streamed", { ...amongAll, recalls, pasted: true }),
      againWithoutTools("json"),
    ],
  ],
  ({ ids, next, on, withNext, withResult, offAmongOthers }) => [
    [
      ask("streamed", { ...on, invites: withNext.invites, pasted: true }),
      // Each of the two invites the other's tool, which shows tools that requests share.
      ask("json", {
        ...withResult,
        invites: [...new Set([...(withResult.invites ?? []), next])],
        beside: { ...againWithoutTools("streamed"), fields: { tools: [next] } },
      }),
      common(ids),
    ],
    [
      ask("json", { ...on, pasted: true }),
      ask("streamed", { ...on, during: [interrupt("streamed")] }),
      reconnect(),
      ask("streamed", { ...offAmongOthers, recalls }),
    ],
  ],
  ({ on, off, withResult, longest }) => [
    [
      ask("json", on),
      ask("json", { ...on, do: "again", newThread: true }),
      ask("streamed", { ...withResult, length: longest, during: [interrupt("streamed")] }),
    ],
    [
      ask("streamed", on),
      ask("json", { ...on, during: [interrupt("json")] }),
      ask("streamed", { ...off, recalls }),
    ],
  ],
];

/**
 * A walk with no tools enabled, whose questions invite them all. Every free kind of disturbance comes between its
 * turns.
 */
function plainSteps(context: Context, all: string[]): Step[] {
  return [
    ask("streamed", {
      invites: all,
      about: "every default",
      headers: {},
      during: [
        interrupt("streamed"),
        reconnect(),
        ...STRANGERS_RECONNECT,
        reconnect(),
        stranger("streamed"),
        interrupt("json"),
      ],
    }),
    ...rejections(context, context.scope.profile === "full"),
    stranger("json"),
    ask("json", {
      invites: all,
      fields: { tools: [] },
      pasted: true,
      length: Math.min(context.scope.questionLimit ?? LONG_TURN, LONG_TURN),
      during: [interrupt("streamed"), interrupt("json")],
    }),
    ...(["json", "streamed"] as const).map(
      (lane): Visit => ({ do: "refuse", lane, fields: { tools: all, suggestions: true } }),
    ),
    common(all),
    reconnect(),
    reconnect("another partner"),
  ];
}

/** Fills in each question's settings, compression and client headers from the table, unless it has its own headers. */
function withTable(steps: Step[], table: CoveringTable, inTurn: () => JsonObject): Step[] {
  let before: ReturnType<CoveringTable["next"]> | undefined;
  return steps.map((step, at) => {
    if (!isAsk(step) || step.headers || step.do === "again" || step.do === "drop") return step;
    before = table.next({ lane: step.lane, first: at === 0, tool: toolOf(step) }, before);
    const { country, suggestions, gzip, client } = before;
    // A country may be in either letter case, so some turns send it in lower case.
    const spelt = typeof country === "string" && gzip ? country.toLowerCase() : country;
    // A default is sometimes left out, and sometimes spelt.
    const off = Number(client) % 2 ? false : undefined;
    const stream = step.lane === "streamed" && client === 0 ? { stream: true } : {};
    return {
      ...step,
      fields: { ...inTurn(), ...step.fields, country: spelt, suggestions: suggestions || off, ...stream },
      headers: { ...CLIENT_HEADERS[Number(client)], ...(gzip ? GZIP : {}) },
    };
  });
}

export const v3Walks: Section = (context) => {
  const { tools, request } = context.contract.v3;
  const ids = tools.map(({ id }) => id);
  const table = new CoveringTable({
    suggestions: [true, false],
    country: [...(request.properties?.country?.enum ?? []), undefined],
    gzip: [true, false],
    client: [...CLIENT_HEADERS.keys()],
  });
  const inTurn = newSettings(request, ["question", "thread_id", "tools", "stream", "suggestions", "country"]);
  const walk = (id: ProbeId, steps: Step[], rest: Partial<Probe> = {}, key?: KeyRole): Probe =>
    walking(context, id, { steps: withTable(steps, table, inTurn), key }, { needs: key && [key], ...rest });
  const themes = ids.map(
    (_, at) => THEMES[at % THEMES.length]?.(usesOf(tools, at, context.scope.questionLimit)) ?? [],
  );
  const full = { profile: "full", round: "variations" } as const;
  const everyTool = { invites: ids, fields: { tools: ids }, about: "every tool" };
  const lacking = rejection("streamed", "lacking-tool", "a tool that the key lacks", {
    fields: { tools: ids },
  });

  return [
    walk("v3.ask.plain", plainSteps(context, ids)),
    ...ids.map((id, at) => walk(`v3.ask.tool.${id}`, themes[at]?.[0] ?? [])),
    walk(
      "v3.ask.limited-key",
      [
        ask("json", { invites: ids }),
        lacking,
        ask("streamed", { invites: ids, fields: { tools: [] }, recalls }),
      ].slice(0, context.scope.profile === "full" ? 3 : 2),
      {},
      "noTools",
    ),
    ...ids.map((id, at) => walk(`v3.ask.tool.${id}.mirrored`, themes[at]?.[1] ?? [], full)),
    walk("v3.ask.all-tools", [ask("streamed", everyTool), ask("json", everyTool)], full),
    walk(
      "v3.ask.other-partner",
      [
        ask("streamed", { during: [reconnect("another partner")] }),
        stranger("streamed"),
        ask("json", { recalls }),
      ],
      full,
      "otherPartner",
    ),
    walk(
      "v3.threads.later-turns",
      [
        ask("json"),
        ask("json", { do: "drop" }),
        ask("json", { do: "again" }),
        ask("streamed", {
          recalls,
          length: context.scope.questionLimit,
          about: "as long a question as may be",
        }),
      ],
      full,
    ),
    ...seededWalks(context).map((steps, at) =>
      walk(`v3.threads.seeded-${at + 1}`, steps, { optional: true, round: "last" }),
    ),
  ];
};
