import { matches } from "../basics/glob.ts";
import { APIS } from "../model/api/terms.ts";
import type { Check } from "../model/checks/check.ts";
import type { Result } from "../model/reports/report.ts";
import type { Recording } from "../model/runs/recording.ts";
import { isQuestion } from "../wire/charge.ts";
import { isAnswered } from "./fates.ts";

/**
 * Gives, for a check, the failing check that held it up. Either the server answered a request that should have been free,
 * so that more like it were withheld, or it gave none of an API's questions an answer.
 */
export function holdUps(results: Result[], recording: Recording): (check: Check) => string | undefined {
  const { withheld = {}, exchanges, traffic } = recording;
  const failingOn = (ids: number[]): string | undefined =>
    results.find(({ findings }) =>
      findings.some(
        (it) => it.status === "fail" && it.breaches.some(({ exchange }) => ids.includes(exchange)),
      ),
    )?.id;
  const unanswered = APIS.map((api) => {
    const questions = traffic ? [] : exchanges.filter((it) => it.api === api && isQuestion(it.intent));
    return [api, questions.some(isAnswered) ? undefined : failingOn(questions.map(({ id }) => id))];
  });
  const byApi = Object.fromEntries(unanswered);
  return ({ probes, api }) =>
    failingOn(
      Object.entries(withheld).flatMap(([probe, exchange]) => (matches(probe, probes) ? exchange : [])),
    ) ?? byApi[api];
}
