// The checklist's items on a partner's own client, from the reports of client tests and of the client's traffic.

import { counted, day } from "../../lib/basics/text.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import { daysBetween, type Item } from "../../lib/model/reports/checklist.ts";
import type { Report, Result } from "../../lib/model/reports/report.ts";
import { isExercised } from "../../lib/model/reports/report.ts";
import { type Duty, duties } from "../../suites/clients/catalogue.ts";
import { recovering } from "../../suites/clients/recovering.ts";

/** The client may have changed since an older report, so that report ticks nothing. */
const OLDEST_DAYS = 30;

const TITLES = {
  sends: "Your client sends valid requests",
  recovers: "Your client recovers from errors, limits and dropped streams",
  reads: "Your client reads answers correctly",
};
type ClientPart = keyof typeof TITLES;

const GIVE = "Give the new report.json to onboard with --client-report";
const TEST = `Test your client with \`client -- COMMAND\` (docs/onboarding.md). ${GIVE}. If you use only one API, give --api too.`;
const FIX = `Fix your client, and test it again in the same way. ${GIVE}, in place of the one that failed.`;

function partOf({ name, api }: Duty, contract: Contract): ClientPart {
  if (["valid-bodies", "follow-up"].includes(name)) return "sends";
  const troubles = ["busy-thread", "full-thread", ...recovering(api, contract).map((it) => it.name)];
  return troubles.includes(name) ? "recovers" : "reads";
}

const isTest = ({ command }: Report): boolean => command === "client";

/** Why a report can tick nothing, if it cannot. Its failures count all the same. */
function whyUnfit(report: Report, now: string): string | undefined {
  const age = daysBetween(report.startedAt, now);
  if (age > OLDEST_DAYS) return `it is ${age} days old, and the limit is ${OLDEST_DAYS}`;
  if (age < 0) return "its date is in the future";
  // A check of an interrupted test may have passed on only some of its cases.
  return isTest(report) && report.blockers.length > 0 ? "it did not reach its end" : undefined;
}

/** Leaves out an API that a tested client said it does not use, unless another report shows that it is used. */
export function apisUsed(apis: Api[], reports: Report[], contract: Contract, now: string): Api[] {
  const denials = reports.filter((it) => !whyUnfit(it, now)).flatMap(({ results }) => results);
  const uses = reports.flatMap(({ results }) => results).filter(isExercised);
  const exercised = duties(contract).filter((duty) => uses.some(({ id }) => id === duty.id));
  const used = apis.filter(
    (api) =>
      exercised.some((duty) => duty.api === api) ||
      !denials.some(({ why }) => why?.unseen === "api-unused" && why.api === api),
  );
  return used.length > 0 ? used : apis;
}

export function clientItems(reports: Report[], apis: Api[], contract: Contract, now: string): Item[] {
  const all = duties(contract).filter(({ api }) => apis.includes(api));
  return (Object.keys(TITLES) as ClientPart[]).map((part) => {
    const own = all.filter((duty) => partOf(duty, contract) === part);
    return clientItem(part, own, reports, now);
  });
}

/** A failure in any report crosses the item. It is ticked once each of its checks has held in some fit report. */
function clientItem(part: ClientPart, checks: Duty[], reports: Report[], now: string): Item {
  const resultsIn = ({ results }: Report): Result[] =>
    results.filter((result) => checks.some(({ id }) => id === result.id));
  const fit = reports.filter((report) => !whyUnfit(report, now));
  const held = fit.flatMap(resultsIn).filter(isExercised);
  const exempt = fit
    .filter(isTest)
    .flatMap(resultsIn)
    .filter(({ why }) => why?.unseen === "not-applicable");
  const untried = checks.filter(({ id }) => ![...held, ...exempt].some((result) => result.id === id));
  // Traffic alone can show that requests are valid. It cannot show what a follow-up was meant to carry.
  const owed = part === "sends" && !fit.some(isTest) ? untried.filter(({ calls }) => calls) : untried;

  const bearing = reports.filter((report) => resultsIn(report).some(isExercised));
  const failing = bearing.filter((report) => resultsIn(report).some(({ status }) => status === "fail"));
  const status = failing.length > 0 ? "crossed" : held.length > 0 && owed.length === 0 ? "ticked" : "open";
  const restsOn = { crossed: failing, ticked: bearing.filter((it) => fit.includes(it)), open: bearing }[
    status
  ];
  const listed = (name: string, some: { id: string }[]): string[] =>
    some.length > 0 ? [`${name}: ${[...new Set(some.map(({ id }) => id))].join(", ")}`] : [];
  const lines = [
    ...bearing.flatMap((report) => reportLines(report, resultsIn(report), now)),
    ...(bearing.length > 0 ? listed("Not exercised", untried) : ["No client report exercised this."]),
    ...listed("Does not apply, by the client's own description", exempt),
  ];
  return {
    id: `client.${part}`,
    kind: "client",
    title: TITLES[part],
    status,
    evidence: lines.map((text) => ({ text })),
    evidenceDate: restsOn.map(({ startedAt }) => startedAt).sort()[0],
    next: { who: "you", what: status === "crossed" ? FIX : TEST },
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
    ...having("warn").map(({ id, message }) => `Warning, ${id}: ${message}`),
  ];
}
