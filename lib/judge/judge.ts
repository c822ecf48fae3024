import { matches } from "../basics/glob.ts";
import { counted } from "../basics/text.ts";
import { type Check, impactOf, type Observation } from "../model/checks/check.ts";
import { inWords, statusWhen, type Unseen } from "../model/checks/unseen.ts";
import { sentencesOf } from "../model/reports/finding.ts";
import type { Result } from "../model/reports/report.ts";
import type { Recording } from "../model/runs/recording.ts";
import { inSafeWords, safeError } from "../privacy/own-words.ts";
import type { Privacy } from "../privacy/privacy.ts";
import { whyFiltered } from "../run/plan.ts";
import { extraSlips } from "../run/slips.ts";
import { type FindingRules, findingsOf, unitsOf } from "./findings/findings.ts";
import { holdUps } from "./hold-ups.ts";
import { evidenceFor, type Observed, observeRecording } from "./observe.ts";
import { describeUntried, untriedCases, whyUnseen } from "./untried.ts";

/** A result, with what its check judged. Reports leave that out. */
export interface Judged extends Result {
  observations: Observation[];
}

export interface JudgingRules extends FindingRules {
  privacy: Privacy;
}

/** A result for every check, from the recording alone. All its words are safe to show. */
export function judge(checks: Check[], recording: Recording, given: JudgingRules): Judged[] {
  const selected = checks.filter((check) => !whyFiltered(check, recording.scope));
  const observed = observeRecording(selected, recording);
  const slipping = selected
    .filter(({ slip }) => slip)
    .map((check) => observed.get(check)?.observations ?? []);
  const rules = { ...given, extraSlips: extraSlips(slipping) };
  const resultFor = (check: Check, heldUp?: Unseen): Judged =>
    resultOf(check, observed.get(check) ?? { observations: [] }, recording, rules, heldUp);
  const results = checks.map((check) => resultFor(check));
  const holderOf = holdUps(results, recording);
  return checks.map((check, at) => {
    const result = results[at] as Judged;
    const holder = (result.why || result.untried) && holderOf(check);
    return holder ? resultFor(check, { unseen: "held-up", check: holder }) : result;
  });
}

function resultOf(
  check: Check,
  observed: Observed,
  recording: Recording,
  rules: JudgingRules,
  heldUp?: Unseen,
): Judged {
  const { id, topic, side, level, statement, source, byRate } = check;
  const byApi = evidenceFor(check, recording);
  // What is worked out from one API's evidence is memoized, so that list is passed on as it is.
  const evidence = byApi.length > 1 ? byApi.flat() : (byApi[0] ?? []);
  const safely = inSafeWords(check, byApi, rules.privacy);
  const all = observed.observations.map((it) => (it.unseen || it.breaches.length > 0 ? safely(it) : it));
  const observations = all.filter(({ unseen }) => !unseen);
  const breached = observations.filter(({ breaches }) => breaches.length > 0);
  const seen = unitsOf(check, observations);
  const untried = seen > 0 ? untriedCases(check, observations, recording, evidence, heldUp) : undefined;
  const impact = impactOf(check);
  const declared = { id, topic, side, level, impact, slip: check.slip && true, byRate, statement, source };
  const result = {
    ...declared,
    seen,
    breaches: 0,
    findings: [],
    observations,
    untried,
  };
  const notSeen = (why: Unseen): Judged => ({
    ...result,
    status: statusWhen(why),
    message: inWords(why),
    why,
  });

  if (observed.error !== undefined) {
    const error = safeError(observed.error, check, byApi, rules.privacy);
    return { ...notSeen({ unseen: "threw", error }), error };
  }
  const filtered = whyFiltered(check, recording.scope);
  // Onboarding selects its own checks, so it must not blame a flag that nobody gave.
  const isOwnChoice = recording.command === "onboard" && filtered?.by === "only";
  if (filtered) return notSeen(isOwnChoice ? { ...filtered, by: "onboarding" } : filtered);

  const strict = rules.strict || matches(id, recording.scope.essential ?? []);
  const findings = findingsOf(check, observations, evidence, recording, { ...rules, strict });
  const [first] = findings;
  if (first) {
    const { status, impact, excusedBy } = first;
    const rates = findings.map(({ count, path }) => `${count} of ${seen} requests got ${path}`);
    const message = byRate ? rates.join("; ") : sentencesOf(first);
    return {
      ...result,
      breaches: unitsOf(check, breached),
      findings,
      status,
      impact,
      message,
      excused: excusedBy ? true : undefined,
    };
  }
  if (observed.yieldedTo) return notSeen({ unseen: "reported-under", check: observed.yieldedTo });
  if (seen === 0) return notSeen(whyUnseen(check, all[0]?.unseen, recording, evidence, heldUp));
  const held = `Held for ${counted(seen, check.slip ? "answer" : check.noun)}.`;
  const message = untried ? `${held} ${describeUntried(untried)}` : held;
  return { ...result, example: observations[0]?.subject.exchange.id, status: "pass", message };
}
