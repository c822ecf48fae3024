import pLimit from "p-limit";
import type { Lane } from "../../lib/model/api/terms.ts";
import { isPaid } from "../../lib/model/runs/exchange.ts";
import type { SendOptions } from "../../lib/run/probe.ts";
import { breachOf, type Duty } from "./catalogue.ts";
import { isAble, lanesOf } from "./protocol.ts";
import { type Bench, runTrial, type Staging, type Trial } from "./trial.ts";

/**
 * Runs each duty's cases. If a duty that it builds on fails in a lane, it is not tried in that lane, and `heldUp` says
 * why.
 */
export async function runTrials(
  bench: Bench,
  duties: Duty[],
  { concurrency, onProgress }: SendOptions,
): Promise<{ trials: Map<string, Trial[]>; heldUp: Map<string, string> }> {
  const inTurn = pLimit(concurrency);
  const progress = { probesDone: 0, probes: duties.length, requests: 0, answers: 0 };
  let lastId = 0;
  const { description } = bench;
  const { signal } = bench.control;

  // Duties that share a case share its trial.
  const started = new Map<string, Promise<Trial[]>>();
  const attempt = async ({ api }: Duty, lane: Lane, situation: Staging): Promise<Trial[]> => {
    const begin = async (): Promise<Trial | undefined> =>
      signal.aborted ? undefined : runTrial(bench, api, lane, situation, () => ++lastId);
    const trial = await (situation.silenceMs ? begin() : inTurn(begin));
    progress.requests += trial?.exchanges.length ?? 0;
    progress.answers += trial?.exchanges.filter(isPaid).length ?? 0;
    return trial && !signal.aborted ? [trial] : [];
  };
  const trialOf = (duty: Duty, lane: Lane, situation: Staging): Promise<Trial[]> => {
    const key = JSON.stringify([duty.api, lane, situation]);
    const trial = started.get(key) ?? attempt(duty, lane, situation);
    started.set(key, trial);
    return trial;
  };

  const heldUp = new Map<string, string>();
  const running = new Map<string, Promise<Trial[]>>();
  const inLane = async (duty: Duty, lane: Lane): Promise<Trial[]> => {
    for (const earlier of duties.filter(({ id }) => duty.after.includes(id))) {
      const trials = (await running.get(earlier.id)) ?? [];
      const breaches = trials.flatMap((trial) => (trial.lane === lane && breachOf(earlier, trial)) || []);
      const failed = breaches.some(({ soft }) => !soft);
      const reason = failed ? `it can be tried once ${earlier.id} passes` : heldUp.get(earlier.id);
      if (!reason) continue;
      heldUp.set(duty.id, reason);
      return [];
    }
    const cases = duty.cases.filter(
      ({ needs, task }) => (!needs || isAble(description, needs)) && (task?.lane ?? lane) === lane,
    );
    return (await Promise.all(cases.map((situation) => trialOf(duty, lane, situation)))).flat();
  };
  const run = async (duty: Duty): Promise<Trial[]> => {
    const own = lanesOf(description, duty.api).filter((lane) => duty.lanes?.includes(lane) ?? true);
    const trials = (await Promise.all(own.map((lane) => inLane(duty, lane)))).flat();
    progress.probesDone++;
    onProgress?.({ ...progress, event: duty.id });
    // If one lane could not be tried, a pass in the other would claim too much, so only breaches are kept.
    return heldUp.has(duty.id) ? trials.filter((trial) => breachOf(duty, trial)) : trials;
  };

  for (const duty of duties) running.set(duty.id, run(duty));
  const done = await Promise.all([...running].map(async ([id, trials]) => [id, await trials] as const));
  return { trials: new Map(done), heldUp };
}
