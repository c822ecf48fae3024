// The checklist's items on a partner's own client, from the reports of client tests and of the client's traffic.

import { counted, day } from "../../lib/basics/text.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import { LANE_NAMES, LANES, type Lane } from "../../lib/model/api/terms.ts";
import { daysBetween, type Item, OLDEST_DAYS, WARNING } from "../../lib/model/reports/checklist.ts";
import { hasMajorWarning, isExercised, type Report, type Result } from "../../lib/model/reports/report.ts";
import { type Use, unionOf, useOfApis } from "../../lib/model/reports/use.ts";
import { type Duty, duties } from "../../suites/clients/catalogue.ts";
import { recovering } from "../../suites/clients/recovering.ts";

export const CLIENT_TITLES = {
  sends: "Your client sends valid requests",
  recovers: "Your client recovers from errors, limits and dropped streams",
  reads: "Your client reads answers correctly",
};
type ClientPart = keyof typeof CLIENT_TITLES;

const TEST = `Test your client with \`client --out client-test -- COMMAND\` (docs/onboarding.md). Its description must have all that you use. Then run onboard again, with \`--client-report client-test/report.json\`.`;
const FIX =
  "Fix your client, and test it again in the same way. Then run onboard again, with the new report in place of the one that shows this.";

function partOf({ name, api }: Duty, contract: Contract): ClientPart {
  if (["valid-bodies", "follow-up"].includes(name)) return "sends";
  const troubles = ["busy-thread", "full-thread", ...recovering(api, contract).map((it) => it.name)];
  return troubles.includes(name) ? "recovers" : "reads";
}

const isTest = ({ command }: Report): boolean => command === "client";

/** Why a report can tick nothing, if it cannot. Its failures count all the same. */
function whyUnfit(report: Report, now: string): string | undefined {
  if (report.example) return "it is of our example client, and not of yours";
  const age = daysBetween(report.startedAt, now);
  if (age > OLDEST_DAYS) return `it is ${age} days old, and the limit is ${OLDEST_DAYS}`;
  if (age < 0) return "its date is in the future";
  // A check of an interrupted test may have passed on only some of its cases.
  return isTest(report) && report.blockers.length > 0 ? "it did not reach its end" : undefined;
}

/** What a report shows its client to use. */
export function useIn({ use, example, results }: Report, contract: Contract): Use {
  const exercised = duties(contract).filter(({ id }) =>
    results.some((it) => it.id === id && isExercised(it)),
  );
  return unionOf(example ? [] : [useOfApis(exercised.map(({ api }) => api)), use ?? []].flat());
}

export function clientItems(reports: Report[], use: Use, contract: Contract, now: string): Item[] {
  const readsPayloads = contract.v3.tools.some(({ id, reported }) => reported && use.tools.includes(id));
  return (Object.keys(CLIENT_TITLES) as ClientPart[]).map((part) => {
    const own = duties(contract).filter((duty) => partOf(duty, contract) === part);
    return clientItem(part, own, reports, { use, readsPayloads, now });
  });
}

/** One check in one lane. */
interface Proof {
  duty: Duty;
  lane: Lane;
}

/** An API in no known lane may be used in both. */
function proofsFor(checks: Duty[], { lanes }: Use): Proof[] {
  return checks.flatMap((duty) => {
    const used = lanes[duty.api]?.length === 0 ? LANES : (lanes[duty.api] ?? []);
    return used.filter((lane) => duty.lanes?.includes(lane) ?? true).map((lane) => ({ duty, lane }));
  });
}

/** Whether a report is evidence of a check in a lane. A client's word that it lacks something counts only if the use agrees. */
function gives(report: Report, { duty, lane }: Proof, readsPayloads: boolean): boolean {
  const result = report.results.find(({ id }) => id === duty.id);
  if (!result || !report.use?.lanes[duty.api]?.includes(lane)) return false;
  // Requests that nothing answered do not show that they were right.
  if (!isTest(report)) return isExercised(result) && Boolean(report.questions?.[duty.api]?.answered);
  const isExempt = result.why?.unseen === "not-applicable" && !(duty.needs === "tools" && readsPayloads);
  return isExercised(result) || isExempt;
}

/**
 * A failure in any report crosses the item, and a major warning keeps it open. It is ticked once fit reports give
 * evidence of each of its checks, in each lane of the use.
 */
function clientItem(
  part: ClientPart,
  checks: Duty[],
  reports: Report[],
  { use, readsPayloads, now }: { use: Use; readsPayloads: boolean; now: string },
): Item {
  const resultsIn = ({ results }: Report): Result[] =>
    results.filter((result) => checks.some(({ id }) => id === result.id));
  const fit = reports.filter((report) => !whyUnfit(report, now));
  const proofs = proofsFor(checks, use);
  // The item is as old as the newest evidence of its stalest check.
  const dateOf = (proof: Proof): string | undefined =>
    fit
      .flatMap((it) => (gives(it, proof, readsPayloads) ? it.startedAt : []))
      .sort()
      .at(-1);
  const unproved = proofs.filter((proof) => !dateOf(proof));
  // Traffic alone can show that requests are valid. It cannot show what a follow-up was meant to carry.
  const owed = part === "sends" && !fit.some(isTest) ? unproved.filter(({ duty }) => duty.calls) : unproved;

  const bearing = reports.filter((report) => resultsIn(report).some(isExercised));
  const failing = bearing.filter((report) => resultsIn(report).some(({ status }) => status === "fail"));
  const doubted = bearing.flatMap(resultsIn).some(hasMajorWarning);
  const status = failing.length > 0 ? "crossed" : doubted || owed.length > 0 ? "open" : "ticked";
  const dates =
    status === "ticked"
      ? proofs.flatMap((proof) => dateOf(proof) ?? [])
      : (status === "crossed" ? failing : bearing).map(({ startedAt }) => startedAt);
  const exempt = fit
    .filter(isTest)
    .flatMap(resultsIn)
    .filter(
      ({ id, why }) => why?.unseen === "not-applicable" && !unproved.some(({ duty }) => duty.id === id),
    );
  const listed = (name: string, some: { id: string }[]): string[] =>
    some.length > 0 ? [`${name}: ${[...new Set(some.map(({ id }) => id))].join(", ")}`] : [];
  const gaps = LANES.flatMap((lane) =>
    listed(
      `No evidence (${LANE_NAMES[lane]})`,
      unproved.flatMap((it) => (it.lane === lane ? it.duty : [])),
    ),
  );
  const lines = [
    // A short output shows only the first lines.
    ...[...new Set([...failing, ...bearing])].flatMap((report) =>
      reportLines(report, resultsIn(report), now),
    ),
    ...(bearing.some((it) => fit.includes(it)) ? gaps : ["No client report is evidence of this."]),
    ...listed("Does not apply, by the client's own description", exempt),
  ];
  const [unfit] = bearing.some((it) => fit.includes(it)) ? [] : bearing.map((it) => whyUnfit(it, now));
  const toTest = unfit ? `Your report ticks nothing, because ${unfit}. ${TEST}` : TEST;
  return {
    id: `client.${part}`,
    kind: "client",
    title: CLIENT_TITLES[part],
    status,
    evidence: lines.map((text) => ({ text })),
    evidenceDate: dates.sort()[0],
    next: { who: "you", what: status === "crossed" || doubted ? FIX : toTest },
  };
}

function reportLines(report: Report, results: Result[], now: string): string[] {
  const source = isTest(report) ? `The client test of ${report.target}` : `Traffic to ${report.target}`;
  const having = (wanted: Result["status"]): Result[] => results.filter(({ status }) => status === wanted);
  const unfit = whyUnfit(report, now);
  const counts = `${counted(having("pass").length, "check")} passed, ${having("fail").length} failed`;
  return [
    `${source}, on ${day(report.startedAt)}: ${counts}.${unfit ? ` It ticks nothing, because ${unfit}.` : ""}`,
    ...having("fail").map(({ id, message }) => `${id}: ${message}`),
    ...having("warn").map(({ id, message }) => `${WARNING}${id}: ${message}`),
    ...(isTest(report) && having("fail").length === 0 ? having("inconclusive") : []).map(
      ({ id, message }) => `${id} was not seen. ${message}`,
    ),
  ];
}
