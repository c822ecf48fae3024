import { knownOfMock } from "../../commands/mock.ts";
import { prepareRun, record } from "../../commands/run.ts";
import { FAULTS } from "../../suites/faults.ts";
import { SMOKE_REQUESTS } from "../../suites/smoke.ts";
import { resultOf, runAgainst, withMock } from "../helpers/run.ts";

// Chooses the smoke profile's free requests: each next one is that which catches the most faults still uncaught.

/** What the profile's 55 requests leave, after contact, the walks, the optional keys, the refusals and one to spare. */
const ROOM = 27;
const ON_REQUESTS = /\.(auth|body|errors|http|echo|tools\.unknown-id|limits\.too)/;
const options = (fault) => ({ ...knownOfMock({}), ...fault.options, only: [fault.check], concurrency: 8 });

/** The fixed free requests of `standard` on which the fault's check is breached. */
const catching = (fault) =>
  withMock(fault.edit, async (target) => {
    const job = await prepareRun({ ...target, ...options(fault) });
    const api = fault.api;
    const cases = job.probes.filter((it) => it.api === api).flatMap(({ cases = [] }) => cases);
    const usable = new Set(cases.filter((it) => !it.paid && !it.mistake?.random).map(({ label }) => label));
    if (!job.plan.probes.some(({ cases }) => cases)) return [];
    const { exchanges } = await record(job);
    return job.plan.checks[0]
      .judge(exchanges)
      .filter(({ subject, breaches }) => breaches.length > 0 && usable.has(subject.exchange.intent.label))
      .map(({ subject }) => `${api} ${subject.exchange.intent.label}`);
  });

const caughtByWalks = async (fault) => {
  const report = await runAgainst(fault.edit, { ...options(fault), profile: "smoke" });
  return resultOf(report, fault.check).findings.length > 0;
};

Object.assign(SMOKE_REQUESTS, { v3: () => [], v2: () => [] });
const chosen = { v3: [], v2: [] };
let uncaught = [];
for (const fault of FAULTS.filter(({ edit, check }) => !edit.confined && ON_REQUESTS.test(check))) {
  if (!(await caughtByWalks(fault)))
    uncaught.push({ check: fault.check, by: new Set(await catching(fault)) });
}
const served = new Set();
for (let count = 0; count < ROOM; count++) {
  const caught = (name) => uncaught.filter(({ by }) => by.has(name));
  // Among equals, a check that has no request yet comes first.
  const worth = (name) => caught(name).reduce((sum, { check }) => sum + (served.has(check) ? 1 : 1.5), 0);
  const [best] = uncaught
    .flatMap(({ by }) => [...by])
    .toReversed()
    .sort((a, b) => worth(b) - worth(a));
  if (!best) break;
  chosen[best.slice(0, 2)].push(best.slice(3));
  for (const { check } of caught(best)) served.add(check);
  uncaught = uncaught.filter(({ by }) => !by.has(best));
}
console.log(chosen);
