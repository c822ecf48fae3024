import type { Contract } from "../../lib/contract/contract.ts";
import { type Check, check, Subjects } from "../../lib/model/check.ts";
import type { CheckId } from "../../lib/model/ids.ts";
import type { Breach } from "../../lib/model/outcome.ts";
import { APIS, type Api } from "../../lib/model/terms.ts";
import type { ClientCheck } from "./client-check.ts";
import { reading } from "./reading.ts";
import { recovering } from "./recovering.ts";
import { bodies, threads } from "./sending.ts";
import type { Trial } from "./trial.ts";

export interface Duty extends ClientCheck {
  id: CheckId;
  api: Api;
  after: string[];
}

/** Every duty of a client, each after those that it builds on. */
export function duties(contract: Contract): Duty[] {
  return APIS.flatMap((api) =>
    [bodies, reading, threads, recovering]
      .flatMap((topic) => topic(api, contract))
      .map(({ after = ["whole-answer"], ...duty }) => ({
        ...duty,
        api,
        id: `${api}.client.${duty.name}` as const,
        after: after.map((name) => `${api}.client.${name}`),
      })),
  );
}

export function breachOf(duty: Duty, trial: Trial): Breach | undefined {
  const problem = duty.requestsOnly && trial.posts.length > 0 ? undefined : trial.problem;
  const complaint = problem ?? duty.test(trial);
  if (!complaint) return undefined;
  const { message, soft } = typeof complaint === "string" ? { message: complaint, soft: false } : complaint;
  const path = trial.situation.scenarios?.join(" and ");
  return { path, message: path ? `in ${path}, ${message}` : message, soft: soft || trial.situation.soft };
}

/** A duty as a check over the trials that were run for it, so that it is judged and reported like any other. */
export function asCheck(duty: Duty, trials: Trial[] = [], whyNone = "it was not tried"): Check {
  const { id, level, statement, source } = duty;
  const over = new Subjects("trial", whyNone, () => trials);
  return check({ id, level, statement, source, probes: [], over, test: (trial) => breachOf(duty, trial) });
}
