// Brings a file that an earlier release stored up to today's format, so that no other code needs to know an old one.
// Each step gets JSON that has not been validated yet. It changes what it recognises, and leaves the rest to the schema.

import { dig, isObject, items, type Json, type JsonObject } from "../basics/json.ts";
import { APIS } from "../model/api/terms.ts";
import { CHECKLIST_VERSION } from "../model/reports/checklist.ts";
import { REPORT_VERSION } from "../model/reports/report.ts";
import { HAR_VERSION } from "./archive.ts";

export function migrateReport(report: Json): void {
  if (!isObject(report)) return;
  refuseNewer(report.schemaVersion, REPORT_VERSION);
  if (report.schemaVersion === 1) completeReport1(report);
}

/** Version 1 gained these fields after the first release. */
function completeReport1(report: JsonObject): void {
  for (const result of items(report.results).filter(isObject)) {
    result.impact ??= "major";
    // A checklist needs to know this, which was said only in words.
    const api = APIS.find((it) => result.message === `The client does not use ${it}.`);
    if (api) result.why = { unseen: "api-unused", api };
  }
}

export function migrateChecklist(checklist: Json): void {
  refuseNewer(dig(checklist, "version"), CHECKLIST_VERSION);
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

/** The first client tests named no callers, but gave each run of the client a mock of its own. */
export function migrateHarEntry(entry: Json): void {
  const intent = dig(entry, "_vera", "intent");
  const url = String(dig(entry, "request", "url"));
  if (isObject(intent) && intent.purpose === "client" && URL.canParse(url))
    intent.caller ??= new URL(url).host;
}

function refuseNewer(version: Json | undefined, newest: number): void {
  if (Number(version) > newest)
    throw new Error(`its format (version ${version}) is newer than this suite. Upgrade the suite`);
}
