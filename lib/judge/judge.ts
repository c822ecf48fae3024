import { apisOf, type Check, type Evidence, impactOf, type Observation } from "../model/check.ts";
import { type Exchange, isSuccess } from "../model/exchange.ts";
import { matches } from "../model/glob.ts";
import type { Recording } from "../model/recording.ts";
import { IMPACTS, type Result } from "../model/report.ts";
import { messageOf } from "../model/setup-error.ts";
import { APIS } from "../model/terms.ts";
import { counted } from "../model/text.ts";
import { inWords, statusWhen, type Unseen } from "../model/unseen.ts";
import { whyFiltered } from "../run/plan.ts";
import { withBlocksMarked } from "../wire/trouble.ts";
import { type Judged, summed } from "./fixed.ts";
import { detailOf, spotOf } from "./places.ts";
import { sightingsOf } from "./sightings.ts";
import { describeUntried, untriedCases, whyUnseen } from "./untried.ts";

/** A result for every check, from the recording alone. A check that throws costs only its own result. */
export function judge(checks: Check[], recording: Recording, strict: boolean): Judged[] {
  const exchanges = withBlocksMarked(recording.exchanges);
  const byApi = new Map(APIS.map((api) => [api, exchanges.filter((it) => it.api === api)]));
  const evidenceOf = (check: Check): Evidence =>
    apisOf(check).length > 1 ? exchanges : (byApi.get(check.api) ?? []);
  const observed = new Map<Check, Observation[]>();
  const errors = new Map<Check, string>();
  for (const check of checks.filter((it) => !whyFiltered(it, recording.scope))) {
    try {
      observed.set(
        check,
        apisOf(check).flatMap((api) => check.judge(byApi.get(api) ?? [])),
      );
    } catch (error) {
      errors.set(check, messageOf(error));
    }
  }

  return checks.map((check): Judged => {
    const { id, level, statement, source } = check;
    const impact = impactOf(check);
    const slip = check.slip && true;
    const blank = {
      id,
      level,
      impact,
      slip,
      byRate: check.byRate,
      statement,
      source,
      seen: 0,
      breaches: 0,
      findings: [],
      sightings: [],
      subjects: [],
    };
    const [all = [], error] = [observed.get(check), errors.get(check)];
    if (error !== undefined) return { ...blank, ...notSeen({ unseen: "threw", error }), error };
    const filtered = whyFiltered(check, recording.scope);
    // Onboarding selects its own checks, so it must not blame a flag that nobody gave.
    const isOwnChoice = recording.command === "onboard" && filtered?.by === "only";
    if (filtered) return { ...blank, ...notSeen(isOwnChoice ? { ...filtered, by: "onboarding" } : filtered) };

    const owners = ownersOf(check, observed);
    const yielded = all.find(({ subject, breaches }) => breaches.length > 0 && owners.has(subject.exchange));
    const observations = all.filter(
      ({ subject, breaches }) => breaches.length === 0 || !owners.has(subject.exchange),
    );
    const judged = observations.filter(({ unseen }) => !unseen);
    // A slip's rate is in answers, however many subjects each one has.
    const count = (some: Observation[]): number => {
      const units = slip ? [...new Map(some.map((it) => [it.subject.exchange, it])).values()] : some;
      return units.reduce((sum, { times = 1 }) => sum + times, 0);
    };
    const [seen, breaches] = [count(judged), count(judged.filter((it) => it.breaches.length > 0))];
    const subjects = judged.map(({ subject, breaches }) =>
      Object.assign(spotOf(subject), {
        case: subject.exchange.intent.label,
        details: breaches.map(detailOf),
        partial: isCutShort(subject.exchange),
      }),
    );
    const total = counted(seen, slip ? "answer" : check.noun);
    const untried = seen > 0 ? untriedCases(check, judged, recording, evidenceOf(check)) : undefined;
    const result = { ...blank, seen, subjects, untried };
    if (breaches > 0) {
      const essential = matches(id, recording.scope.essential ?? []);
      const sightings = sightingsOf(check, observations, evidenceOf(check), {
        strict: strict || essential,
        optionalProbes: recording.optionalProbes,
      });
      const impacts = observations.flatMap((it) => it.breaches.map((breach) => breach.impact ?? impact));
      return summed({
        ...result,
        impact: IMPACTS.find((it) => impacts.includes(it)),
        status: "fail",
        message: "",
        breaches,
        sightings,
        total,
      });
    }
    const owner = yielded && owners.get(yielded.subject.exchange);
    if (owner) return { ...result, ...notSeen({ unseen: "reported-under", check: owner }) };
    const missed = observations.find(({ unseen }) => unseen)?.unseen;
    if (seen > 0)
      return {
        ...result,
        example: judged[0]?.subject.exchange.id,
        status: "pass",
        message: `Held for ${total}.${untried ? ` ${describeUntried(untried)}` : ""}`,
      };
    return { ...result, ...notSeen(whyUnseen(check, missed, recording, evidenceOf(check))) };
  });
}

/**
 * Whether a body was read only in part. A hang-up right after the status does not count, since only the status was
 * wanted.
 */
function isCutShort({ ending, response }: Exchange): boolean {
  return ending.kind !== "complete" && Boolean(response?.chunks.length);
}

/**
 * The exchanges on which a check in `yieldsTo` fails, each with that check's id. This check does not report them again.
 */
export function ownersOf(
  { yieldsTo = [], api }: Check,
  observed: Map<Check, Observation[]>,
): Map<Exchange, string> {
  const owners = new Map<Exchange, string>();
  for (const [other, observations] of yieldsTo.length > 0 ? observed : []) {
    if (other.api !== api || !matches(other.id, yieldsTo) || other.level !== "MUST") continue;
    for (const { subject, breaches } of observations) {
      // Only error responses are yielded. Two breaches inside one answer can have different causes.
      if (!isSuccess(subject.exchange) && breaches.some(({ soft, slip }) => !soft && !slip))
        owners.set(subject.exchange, other.id);
    }
  }
  return owners;
}

function notSeen(why: Unseen): Pick<Result, "status" | "message" | "why"> {
  return { status: statusWhen(why), message: inWords(why), why };
}
