import type { Contract } from "../../lib/contract/contract.ts";
import { SCENARIOS } from "../../lib/mock/scenarios/index.ts";
import type { CheckId } from "../../lib/model/api/ids.ts";
import { APIS, type Api, LANES } from "../../lib/model/api/terms.ts";
import { type Check, check, type Judging, type Subject, Subjects } from "../../lib/model/checks/check.ts";
import { type Breach, isSoft, notApplicable } from "../../lib/model/checks/outcome.ts";
import type { Unseen } from "../../lib/model/checks/unseen.ts";
import { citing } from "./citing.ts";
import { type ClientCheck, complaint } from "./client-check.ts";
import { type Description, isAble, lanesOf } from "./protocol.ts";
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
    [bodies, reading, citing, threads, recovering]
      .flatMap((topic) => topic(api, contract))
      .map(({ after = ["whole-answer"], ...duty }) => ({
        ...duty,
        api,
        id: `${api}.client.${duty.name}` as const,
        after: after.map((name) => `${api}.client.${name}`),
      })),
  );
}

/** Why a duty does not apply to a client with this description, if it does not. */
export function whyExempt({ api, lanes = [...LANES], needs }: Duty, client: Description): Unseen | undefined {
  const used = lanesOf(client, api);
  if (used.length === 0) return { unseen: "api-unused", api };
  if (!lanes.some((lane) => used.includes(lane))) return notApplicable("the client does not stream");
  if (!needs || isAble(client, needs)) return undefined;
  return notApplicable(
    needs === "citations"
      ? 'the client does not report citations. It can, with "citations": true in its description'
      : `the client sends no ${needs}`,
  );
}

function checkOf<T extends Subject>({ id, api, level, statement, source }: Duty, judging: Judging<T>): Check {
  return {
    ...check({ id, side: "caller", level, statement, source, probes: [], ...judging }),
    api,
    topic: "clients",
  };
}

function onCalls(duty: Duty): Check[] {
  return duty.calls ? [checkOf(duty, duty.calls)] : [];
}

/** The duties that can be judged from requests alone, as checks on traffic. */
export function callerChecks(contract: Contract): Check[] {
  return duties(contract).flatMap(onCalls);
}

export function breachOf(duty: Duty, trial: Trial): Breach | undefined {
  const problem = duty.requestsOnly && trial.posts.length > 0 ? undefined : trial.problem;
  const seen = onCalls(duty).flatMap((it) =>
    it.judge(trial.exchanges).flatMap(({ subject, breaches }) =>
      // A finding shows the trial's last request, where another request's mark would be untrue.
      breaches.map(
        (breach): Breach => (subject.exchange === trial.exchange ? breach : { ...breach, mark: undefined }),
      ),
    ),
  );
  const all = problem
    ? [
        {
          ...complaint("failed", "a result for each question", problem),
          message: problem,
          stderr: trial.stderr,
        },
      ]
    : [...seen, duty.test?.(trial)];
  const found = all.find((it) => it && !isSoft(it)) ?? all.find(Boolean);
  if (!found) return undefined;
  const { message } = found;
  const { scenarios, warns } = trial.situation;
  const path = scenarios?.join(" and ");
  const done = SCENARIOS.filter(({ name }) => scenarios?.includes(name)).map(({ summary }) => summary);
  return {
    ...found,
    path: path ?? found.path,
    message: path ? `in ${path} (${done.join("; ")}), ${message}` : message,
    soft: isSoft(found) || warns !== undefined,
    impact: warns ?? found.impact,
  };
}

/** A duty as a check over the trials that were run for it, so that it is judged and reported like any other. */
export function asCheck(duty: Duty, trials: Trial[] = [], whyNone = "it was not tried"): Check {
  const over = new Subjects("trial", whyNone, () => trials);
  return checkOf(duty, { over, test: (trial) => breachOf(duty, trial) ?? duty.whyUnseen?.(trials) });
}
