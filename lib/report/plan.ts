import { groupedBy } from "../basics/grouped.ts";
import { counted } from "../basics/text.ts";
import { SHRINK_TRIES } from "../generate/shrink.ts";
import { inWords } from "../model/checks/unseen.ts";
import { type Plan, totalCost } from "../run/plan.ts";
import { columns } from "./terminal.ts";

function timeLine({ requests, answers }: Plan["cost"], rate: number | undefined): string {
  if (rate === undefined) return "No --rate is in force, so it takes only as long as the target does.";
  const seconds = Math.ceil((60 * requests) / rate);
  const time = seconds < 120 ? counted(seconds, "second") : counted(Math.round(seconds / 60), "minute");
  return `At ${rate} requests a minute, that takes about ${time}${answers > 0 ? ", or more if answers are slow" : ""}.`;
}

/** What a run would send, with a row for each probe that costs money, and how long that would take. `rate` is in requests a minute. */
export function planLines(plan: Plan, target: string, seed: number, rate: number | undefined): string[] {
  const { cost, caps, checks, skipped } = plan;
  const probes = plan.probes.filter(({ optional }) => !optional);
  const rows = [...groupedBy(probes, ({ id, cost }) => (cost.answers > 0 ? id : "(free probes)"))].map(
    ([name, some]) => {
      const { requests, answers } = totalCost(some);
      return [name, `${requests}`, `${answers}`];
    },
  );
  const reasons = Object.values(skipped).map(inWords);
  const spending = ({ requests, answers }: Plan["cost"]): string =>
    `${counted(requests, "request")} and ${counted(answers, "paid answer")}`;
  const tokens = probes.reduce((sum, probe) => sum + (probe.tokens?.(probe.upTo) ?? 0), 0);
  const isCapped = cost.requests > caps.requests || cost.answers > caps.answers;
  return [
    ...columns([["Probe", "Requests", "Answers"], ...rows]),
    "",
    ...(reasons.length > 0 ? [`Skipping ${counted(reasons.length, "check")}:`] : []),
    ...[...groupedBy(reasons, String)].map(([why, { length }]) => `${String(length).padStart(4)}  ${why}`),
    `Planned for ${target}, seed ${seed}: ${spending(cost)}, for ${counted(checks.length - reasons.length, "check")}.`,
    ...(tokens > 0 ? [`Its questions and contexts come to about ${tokens} input tokens.`] : []),
    `With repeated questions, and any invalid requests that the server answers, at most ${spending(caps)}.`,
    `Unless --max-requests is given, retries and up to ${SHRINK_TRIES.run} smaller versions of failing requests come on top.`,
    timeLine(cost, rate),
    ...(isCapped ? ["The caps are below the plan, so the run would be cut short."] : []),
    "Nothing was sent.",
  ];
}
