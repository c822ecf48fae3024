import { knownOfMock } from "../../commands/mock.ts";
import { prepareRun, record } from "../../commands/run.ts";
import { judge } from "../../lib/judge/judge.ts";
import { withSimulation } from "./run.ts";

/**
 * The ids of the findings by which a fault's check, run alone, catches it. Undefined if it does not. No report is made,
 * since that takes as long as the run.
 */
export function findingIds({ api, check, edit, options }, { profile = "standard", seed = 1 } = {}) {
  const given = { ...knownOfMock({}), ...options, apis: [api], only: [check], profile, seed };
  const run = async (target) => {
    const job = await prepareRun({ ...target, ...given });
    const [{ level, findings }] = judge(job.plan.checks, await record(job), job.rules);
    const caught = findings.filter(({ status }) => status === (level === "MUST" ? "fail" : "warn"));
    return caught.length > 0 ? caught.map(({ id }) => id).sort() : undefined;
  };
  return withSimulation(edit, run, undefined, seed);
}
