import { matches } from "../basics/glob.ts";
import { counted } from "../basics/text.ts";
import { type Check, type Evidence, impactOf, type Observation } from "../model/checks/check.ts";
import { inWords, statusWhen, type Unseen } from "../model/checks/unseen.ts";
import { IMPACTS } from "../model/reports/report.ts";
import type { Exchange } from "../model/runs/exchange.ts";
import type { Recording } from "../model/runs/recording.ts";
import { whyFiltered } from "../run/plan.ts";
import { type Judged, summed } from "./fixed.ts";
import { evidenceFor, type Observed, observeRecording } from "./observe.ts";
import { detailOf, spotOf } from "./places.ts";
import { sightingsOf } from "./sightings.ts";
import { describeUntried, untriedCases, whyUnseen } from "./untried.ts";

/** A result for every check, from the recording alone. */
export function judge(checks: Check[], recording: Recording, strict: boolean): Judged[] {
  const selected = checks.filter((check) => !whyFiltered(check, recording.scope));
  const observed = observeRecording(selected, recording);
  return checks.map((check) => {
    const evidence = evidenceFor(check, recording);
    return resultOf(
      check,
      observed.get(check) ?? { observations: [] },
      evidence.length > 1 ? evidence.flat() : (evidence[0] ?? []),
      recording,
      strict,
    );
  });
}

function resultOf(
  check: Check,
  { observations, yieldedTo, error }: Observed,
  evidence: Evidence,
  recording: Recording,
  strict: boolean,
): Judged {
  const { id, level, statement, source, byRate } = check;
  const [impact, slip] = [impactOf(check), check.slip && true];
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
  const untried = seen > 0 ? untriedCases(check, judged, recording, evidence) : undefined;
  const declared = { id, level, impact, slip, byRate, statement, source };
  const result = { ...declared, seen, breaches, findings: [], sightings: [], subjects, untried };
  const notSeen = (why: Unseen): Judged => ({
    ...result,
    status: statusWhen(why),
    message: inWords(why),
    why,
  });

  if (error !== undefined) return { ...notSeen({ unseen: "threw", error }), error };
  const filtered = whyFiltered(check, recording.scope);
  // Onboarding selects its own checks, so it must not blame a flag that nobody gave.
  const isOwnChoice = recording.command === "onboard" && filtered?.by === "only";
  if (filtered) return notSeen(isOwnChoice ? { ...filtered, by: "onboarding" } : filtered);
  if (breaches > 0) {
    const sightings = sightingsOf(check, observations, evidence, {
      strict: strict || matches(id, recording.scope.essential ?? []),
      optionalProbes: recording.optionalProbes,
    });
    const impacts = observations.flatMap((it) => it.breaches.map((breach) => breach.impact ?? impact));
    const worst = IMPACTS.find((it) => impacts.includes(it)) ?? impact;
    return summed({ ...result, impact: worst, status: "fail", message: "", sightings, total });
  }
  if (yieldedTo) return notSeen({ unseen: "reported-under", check: yieldedTo });
  const missed = observations.find(({ unseen }) => unseen)?.unseen;
  if (seen === 0) return notSeen(whyUnseen(check, missed, recording, evidence));
  const message = `Held for ${total}.${untried ? ` ${describeUntried(untried)}` : ""}`;
  return { ...result, example: judged[0]?.subject.exchange.id, status: "pass", message };
}

/**
 * Whether a body was read only in part. A hang-up right after the status does not count, since only the status was
 * wanted.
 */
function isCutShort({ ending, response }: Exchange): boolean {
  return ending.kind !== "complete" && Boolean(response?.chunks.length);
}
