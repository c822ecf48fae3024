// Simulated nights of `standard`: on a correct server, and on each of our faults. docs/performance.md has the method.

import { parseArgs } from "node:util";
import { FAULTS } from "../../suites/faults.ts";
import { idsWith, isCaught, messagesWith } from "../helpers/run.ts";
import { night, nights as series } from "../simulation/night.ts";

const { values } = parseArgs({
  options: {
    nights: { type: "string", default: "1000" },
    from: { type: "string", default: "0" },
    faults: { type: "string", default: "." },
    "max-answers": { type: "string" },
    /** JSON that replaces parts of every world, such as {"slipsOneIn": 2}. */
    world: { type: "string", default: "{}" },
  },
});
const [count, from] = [Number(values.nights), Number(values.from)];
const options = {
  maxAnswers: values["max-answers"] && Number(values["max-answers"]),
  world: JSON.parse(values.world),
};
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

const nights = [];
const warnings = {};
/** Each series of so many nights has one server, and each night the history of the one before. */
const SERIES = 50;
async function* inSeries() {
  for (let first = from; first < from + count; first += SERIES)
    yield* series(first, Math.min(SERIES, from + count - first), {}, options);
}
let drifting = 0;
for await (const { seed, report, floorMs } of inSeries()) {
  if (report.results.some((it) => it.id.includes(".drift.") && it.findings.length > 0)) drifting++;
  const { verdict, durationMs, usage } = report;
  nights.push({ verdict, durationMs, ratio: durationMs / floorMs, ...usage });
  for (const id of idsWith(report, "warn")) warnings[id] = (warnings[id] ?? 0) + 1;
  if (verdict !== "conformant")
    console.log(`Night ${seed} is ${verdict}:`, ...messagesWith(report, "fail"), ...report.blockers);
}
if (count > 0) {
  const having = (verdict) => nights.filter((it) => it.verdict === verdict).length;
  const middle = (name) => median(nights.map((it) => it[name]));
  console.log("Nights with a warning, by check:", warnings);
  console.log(`${drifting} of ${count} nights show drift (at most 1%)`);
  console.log(
    `${count} nights: ${having("non-conformant")} red (at most 2 in 1,000), ${having("inconclusive")} inconclusive`,
  );
  console.log(
    `The median night: ${Math.round(middle("durationMs") / 1000)} s, ${middle("ratio").toFixed(2)} times its floor (at most 1.25), ${middle("requests")} requests, ${middle("answers")} answers`,
  );
}

const faults = [...FAULTS.entries()].filter(
  ([, { name }]) => values.faults && new RegExp(values.faults).test(name),
);
let caught = 0;
for (const [at, fault] of faults) {
  const outcome = await night(from + at, fault, options).catch((error) => ({ error }));
  if (outcome.report && isCaught(outcome.report, fault.check)) caught++;
  else
    console.log(
      `${fault.name} is missed on night ${from + at}:`,
      outcome.error?.message ?? outcome.report.results.find(({ id }) => id === fault.check).message,
    );
}
if (faults.length > 0) console.log(`${caught} of ${faults.length} faults are caught (at least 98%)`);
