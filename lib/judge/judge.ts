import type { Check, Observation, Subject } from "../model/check.ts";
import { apisOf } from "../model/check.ts";
import type { Exchange } from "../model/exchange.ts";
import { matches } from "../model/glob.ts";
import type { Breach } from "../model/outcome.ts";
import type { Recording } from "../model/recording.ts";
import type { Finding, Place } from "../model/report.ts";
import { APIS } from "../model/terms.ts";
import { counted } from "../model/text.ts";
import { whyFiltered } from "../run/plan.ts";
import type { Judged } from "./fixed.ts";

/** More places than this in one check are a flood, and the rest are counted as one. */
const MOST_FINDINGS = 50;
const LONGEST_MESSAGE = 400;

/** A result for every check, from the recording alone. */
export function judge(checks: Check[], recording: Recording, strict: boolean): Judged[] {
  const evidence = new Map(APIS.map((api) => [api, recording.exchanges.filter((it) => it.api === api)]));
  const selected = checks.filter((check) => !whyFiltered(check, recording.scope));
  const observe = (check: Check): Observation[] =>
    apisOf(check).flatMap((api) => check.judge(evidence.get(api) ?? []));
  const observed = new Map(selected.map((check) => [check, observe(check)]));
  const owners = ownersOfFailures(observed);

  return checks.map((check): Judged => {
    const { id, level, statement, source } = check;
    const { impact = level === "MUST" ? "major" : "minor", slip } = check;
    const observations = observed.get(check);
    const clean = (observations ?? []).filter(({ unseen, breaches }) => !unseen && breaches.length === 0);
    const held = clean.map(({ subject }) => ({
      ...placeOf(subject, { message: "" }),
      case: subject.exchange.intent.label,
    }));
    const blank = { id, level, impact, slip, statement, source, seen: 0, breaches: 0, findings: [], held };
    if (!observations)
      return { ...blank, status: "skip", message: whyFiltered(check, recording.scope) ?? "" };

    const ownerOf = ({ subject, breaches }: Observation): string | undefined =>
      check.yields && breaches.length > 0 ? owners.get(subject.exchange) : undefined;
    const breached = observations.filter((it) => it.breaches.length > 0 && !ownerOf(it));
    const seen = observations.filter(({ unseen }) => !unseen).length;
    const findings = findingsOf(check, breached, strict || matches(id, recording.scope.essential ?? []));
    const [first] = findings;
    if (first) {
      const message = `${first.message} (${breached.length} of ${counted(seen, check.noun)})`;
      return { ...blank, status: first.status, message, seen, breaches: breached.length, findings };
    }

    const owner = observations.map(ownerOf).find(Boolean);
    if (owner)
      return { ...blank, seen, status: "inconclusive", message: `Its breaches are reported under ${owner}.` };
    const missed = observations.find(({ unseen }) => unseen)?.unseen;
    if (seen > 0 && !(missed && check.everySubject)) {
      return {
        ...blank,
        seen,
        example: clean[0]?.subject.exchange.id,
        status: "pass",
        message: `Held for ${counted(seen, check.noun)}.`,
      };
    }
    const reason = missed?.unseen ?? check.none;
    if (!recording.tried.includes(id)) {
      return {
        ...blank,
        status: "skip",
        message: recording.skipped[id] ?? `The recording cannot show it: ${reason}.`,
      };
    }
    const whyNot = check.whyNot?.(evidence.get(check.api) ?? []);
    if (whyNot) return { ...blank, status: "skip", message: sentence(whyNot) };
    const message =
      recording.blockers.length > 0 && !missed ? "The run did not get that far." : sentence(reason);
    return { ...blank, seen, status: missed?.skip ? "skip" : "inconclusive", message };
  });
}

/** For each exchange, a specific check that fails on it. */
function ownersOfFailures(observed: Map<Check, Observation[]>): Map<Exchange, string> {
  const owners = new Map<Exchange, string>();
  for (const [check, observations] of observed) {
    if (check.yields || check.slip || check.level !== "MUST") continue;
    for (const { subject, breaches } of observations) {
      if (breaches.some(({ soft }) => !soft)) owners.set(subject.exchange, check.id);
    }
  }
  return owners;
}

function findingsOf(check: Check, breached: Observation[], strict: boolean): Finding[] {
  const loneSlip = check.slip && new Set(breached.map(({ subject }) => subject.exchange)).size < 2;
  const size = ({ subject }: Observation): number => subject.exchange.request.body?.length ?? 0;
  const byPlace = new Map<string, Finding>();
  // The first example of each place is kept, so the smallest request goes first.
  for (const { subject, breaches } of breached.toSorted((a, b) => size(a) - size(b))) {
    for (const breach of breaches) {
      const warns = check.level === "SHOULD" || breach.soft || loneSlip;
      const status = warns && !strict ? "warn" : "fail";
      const exact = placeOf(subject, breach);
      const isNew = !byPlace.has(JSON.stringify([status, exact]));
      const place = isNew && byPlace.size >= MOST_FINDINGS ? { path: "(other places)" } : exact;
      const key = JSON.stringify([status, place]);
      const known = byPlace.get(key);
      if (known) {
        known.count++;
        continue;
      }
      const message =
        describe(subject, breach) + (loneSlip ? "; seen once, so perhaps the model's slip" : "");
      const frame = breach.frame ?? subject.frame;
      byPlace.set(key, {
        status,
        place,
        message,
        count: 1,
        exchange: subject.exchange.id,
        frame,
        at: breach.path,
        expected: breach.expected,
        got: breach.got,
        case: subject.exchange.intent.label,
      });
    }
  }
  return [...byPlace.values()].sort((a, b) => a.status.localeCompare(b.status));
}

function placeOf(subject: Subject, breach: Breach): Place {
  const tool = (breach.tool ?? subject.tool)?.slice(0, 100);
  const lane = breach.lane ?? subject.lane;
  const path = breach.path?.replace(/\/\d+(?=\/|$)/g, "/*").slice(0, 200);
  return { ...(tool && { tool }), ...(lane && { lane }), ...(path && { path }) };
}

/** "medcalc, streamed, frame 4: …" for part of an answer; otherwise the request's label leads. */
function describe(subject: Subject, breach: Breach): string {
  const frame = breach.frame ?? subject.frame;
  const lead = subject.lane
    ? [breach.tool ?? subject.tool, subject.lane === "json" ? "JSON lane" : "streamed"]
    : [subject.exchange.intent.label];
  const message = `${[...lead, frame && `frame ${frame}`].filter(Boolean).join(", ")}: ${breach.message}`;
  return message.length > LONGEST_MESSAGE ? `${message.slice(0, LONGEST_MESSAGE)}…` : message;
}

function sentence(reason: string): string {
  return `${reason.charAt(0).toUpperCase()}${reason.slice(1)}.`;
}
