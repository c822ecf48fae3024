// Brings a file that an earlier release stored up to today's format, so that no other code needs to know an old one.
// Each step gets JSON that has not been validated yet. It changes what it recognises, and leaves the rest to the schema.

import { matches } from "../basics/glob.ts";
import { dig, isObject, items, type Json, type JsonObject } from "../basics/json.ts";
import { APIS } from "../model/api/terms.ts";
import type { TopicId } from "../model/checks/topics.ts";
import { CHECKLIST_VERSION } from "../model/reports/checklist.ts";
import { REPORT_VERSION } from "../model/reports/report.ts";
import { useOfApis } from "../model/reports/use.ts";
import { operationOf } from "../wire/route.ts";
import { HAR_VERSION } from "./archive.ts";

export function migrateReport(report: Json): void {
  if (!isObject(report)) return;
  refuseNewer(report.schemaVersion, REPORT_VERSION);
  if (report.schemaVersion === 1) reportFrom1To2(report);
  if (report.use === undefined) addUse(report);
  relabel(report, "case");
}

/** Baselines and history name a request by its label, and before 0.3.0 some labels spoke of lanes. */
function relabel(value: Json | undefined, field: string): void {
  if (typeof value !== "object" || value === null) return;
  for (const member of Object.values(value)) relabel(member, field);
  if (isObject(value) && typeof value[field] === "string")
    value[field] = value[field].replace("JSON lane", "JSON").replace("in the other lane,", "a request");
}

/** Before 0.3.0, a report on a client did not state its use, nor whether the client was our example. */
function addUse(report: JsonObject): void {
  const isTest = report.command === "client";
  if (!isTest && !report.traffic) return;
  const said = (id: string): Json | undefined =>
    dig(
      items(report.results).find((it) => dig(it, "id") === id),
      "message",
    );
  // A client that streams may have been tested in the JSON lane too, but nothing shows it.
  const lanesOf = (api: string): string[] => {
    if (!isTest)
      return items(report.timing).flatMap((it) => (dig(it, "api") === api ? String(dig(it, "lane")) : []));
    const words = said(`${api}.client.any-chunking`);
    if (
      words === undefined ||
      !items(dig(report, "scope", "apis")).includes(api) ||
      words === `The client does not use ${api}.`
    )
      return [];
    return [words === "The client does not stream." ? "json" : "streamed"];
  };
  const lanes = APIS.map((api) => [api, lanesOf(api)] as const).filter(([, some]) => some.length > 0);
  report.use = { lanes: Object.fromEntries(lanes), tools: [] };
  if (isTest && /docs[\\/]examples[\\/]client\.(py|ts)/.test(String(report.target))) report.example = true;
}

/** The topic that most checks of each group are now in, by the second word of their ids. */
const TOPIC_OF_GROUP: Record<string, TopicId> = {
  body: "strict-bodies",
  tools: "unknown-tools",
  errors: "error-envelopes",
  stream: "sse",
  payloads: "trimmed-payloads",
  auth: "access",
  http: "http",
  threads: "threads",
  resume: "threads",
  memory: "threads",
  limits: "limits",
  echo: "echo",
  drift: "drift",
  client: "clients",
};

/** Version 1 had no topics, and its findings had no ids. Some of its fields came after the first release. */
function reportFrom1To2(report: JsonObject): void {
  const results = items(report.results).filter(isObject);
  const times = [...items(report.earlierRuns), report].map((run) => dig(run, "startedAt"));
  const findings = results.flatMap((result) => historyOf(result, times));
  for (const result of results) {
    const [api, group = ""] = String(result.id).split(".");
    result.topic = api === "own" ? "own" : (TOPIC_OF_GROUP[group] ?? "answers");
    result.side = result.topic === "clients" ? "caller" : "server";
    result.impact ??= "major";
    // A checklist needs to know this, which was said only in words.
    const unused = APIS.find((it) => result.message === `The client does not use ${it}.`);
    if (unused) result.why = { unseen: "api-unused", api: unused };
    for (const finding of items(result.findings).filter(isObject)) {
      const { id, impact } = result;
      const counts = { of: result.seen, pattern: `${finding.count} of ${result.seen}`, breaches: [] };
      Object.assign(finding, { id, mistake: "wrong", impact, conditions: conditionsOf(finding), ...counts });
    }
  }
  // Its shape holds what faults put there, so their fixes would count as drift.
  delete report.shape;
  Object.assign(report, { schemaVersion: 2, topics: [], history: { findings } });
  if (isObject(report.changes)) Object.assign(report.changes, { stillBroken: [], fixedFindings: [] });
}

function conditionsOf(finding: Json): JsonObject {
  const [lane, label] = [dig(finding, "place", "lane"), dig(finding, "case")];
  return {
    lanes: lane && [lane],
    turn: dig(finding, "place", "turn"),
    case: label === "any" ? undefined : label,
  };
}

/** A check's statuses in the runs at these times, as the history of one finding that stands for any of its own. */
function historyOf(result: JsonObject, times: (Json | undefined)[]): JsonObject[] {
  const statuses = [
    ...items(result.history),
    result.unresolved && result.status === "pass" ? "skip" : result.status,
  ];
  const lasting = result.slip || result.byRate ? ["fail"] : ["fail", "warn"];
  const runs = statuses.flatMap((status, at) => {
    const seen = lasting.includes(String(status));
    return seen || status === "pass" ? [{ startedAt: times.at(at - statuses.length), seen }] : [];
  });
  const first = runs.findIndex(({ seen }) => seen);
  if (first < 0) return [];
  // The statuses reach back only 30 runs, and the date further.
  const series = runs[runs.findLastIndex(({ seen }) => !seen) + 1];
  if (series && result.brokenSince) series.startedAt = result.brokenSince;
  const conditions = [...items(result.findings), ...items(result.unresolved)].map(conditionsOf);
  return [
    {
      id: result.id,
      check: result.id,
      conditions: conditions.length > 0 ? conditions : [{}],
      runs: runs.slice(first),
    },
  ];
}

/** The checks that had both critical and milder mistakes when a baseline's entry could not say which it meant. */
const OF_MIXED_IMPACT = [
  "*.auth",
  "*.memory.private",
  "*.resume.found",
  "*.resume.private",
  "v3.threads.isolated",
  "v3.tools.not-enabled",
  "v3.tools.only-enabled",
  "v3.tools.unreported",
];

/**
 * An entry of baseline version 1 or 2 names no mistake and no impact, and has one tool and one lane. It may stand
 * beside newer entries, since a baseline is edited and not rewritten. `tools` are the contract's.
 */
export function migrateEntry(entry: JsonObject, tools: string[]): JsonObject {
  relabel(entry, "case");
  if (entry.mistake !== undefined) return entry;
  const { tool, lane, ...rest } = entry;
  const check = String(entry.check).trim();
  // The checks on tools meet ids that the contract lacks, and no refusal.
  const allButStop = matches(check, ["v3.tools"]) ? undefined : [...tools, "none"];
  const named = tool === "not stop" ? allButStop : typeof tool === "string" ? tool.split("+") : tool;
  // 0.2.0 gave an entry for a critical failure a last day, so one without was written for a milder failure.
  const isMild = matches(check, OF_MIXED_IMPACT) && !/\d/.test(String(entry.expires));
  const label = entry.case === "any" ? "" : entry.case;
  return { impact: isMild ? "major" : "critical", tools: named, lanes: lane, ...rest, case: label };
}

export function migrateChecklist(checklist: Json): void {
  refuseNewer(dig(checklist, "version"), CHECKLIST_VERSION);
  if (!isObject(checklist) || checklist.use !== undefined) return;
  // 0.2.0 stated no use. Its checklist was for every tool that the key had, which only a title lists.
  const all = items(checklist.items).filter(isObject);
  const [, listed] = /: (?!none seen)(.+)/.exec(String(all.find(({ id }) => id === "tools")?.title)) ?? [];
  const apis = APIS.filter((api) => items(checklist.apis).includes(api));
  checklist.use = { ...useOfApis(apis, apis.includes("v3") ? listed?.split(", ") : []) };
  for (const item of all) if (item.confirmed) item.changedAt ??= checklist.savedAt;
}

/** Takes a HAR without its entries. */
export function migrateHar(outline: Json): void {
  const facts = dig(outline, "log", "_vera");
  if (!isObject(facts)) return;
  refuseNewer(facts.version, HAR_VERSION);
  if (facts.version === 1) harFrom1To2(facts);
}

/** In version 1, `skipped` had each reason in words. 0.2.0 added the values, as `unseen`. */
function harFrom1To2(facts: JsonObject): void {
  facts.version = 2;
  if (facts.unseen !== undefined) {
    facts.skipped = facts.unseen;
    delete facts.unseen;
    return;
  }
  if (!isObject(facts.skipped)) return;
  for (const [id, words] of Object.entries(facts.skipped))
    facts.skipped[id] = { unseen: "not-applicable", what: String(words).replace(/\.$/, "") };
  // The releases before 0.2.0 did not store these facts either.
  if (dig(facts, "targetArguments", 0) === "--mock") facts.mock = true;
  facts.optionalProbes = [1, 2, 3, 4].map((number) => `v3.threads.seeded-${number}`);
}

export function migrateHarEntry(entry: Json): void {
  const facts = dig(entry, "_vera");
  if (!isObject(facts)) return;
  const { intent } = facts;
  relabel(intent, "label");
  const url = String(dig(entry, "request", "url"));
  // Version 1 did not store the operation.
  facts.operation ??= operationOf({ method: String(dig(entry, "request", "method")), url });
  // The first client tests named no callers, but gave each run of the client a mock of its own.
  if (isObject(intent) && intent.purpose === "client" && URL.canParse(url))
    intent.caller ??= new URL(url).host;
}

function refuseNewer(version: Json | undefined, newest: number): void {
  if (Number(version) > newest)
    throw new Error(`its format (version ${version}) is newer than this suite. Upgrade the suite`);
}
