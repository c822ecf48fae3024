import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { resolveOptions } from "../../commands/job/options.ts";
import { loadContract } from "../../lib/contract/load.ts";
import { observeRecording } from "../../lib/judge/observe.ts";
import { APIS } from "../../lib/model/api/terms.ts";
import { parseHar } from "../../lib/recording/har.ts";
import { splitHar } from "../../lib/recording/split-har.ts";
import { catalogue } from "../../suites/catalogue.ts";
import { withRun } from "../../suites/drift/compare.ts";
import { responsesIn, withoutJudged } from "../../suites/drift/responses.ts";
import { FAULTS } from "../../suites/faults.ts";
import { runAgainst, runWith } from "./run.ts";
import { scratch } from "./scratch.ts";

export const contract = await loadContract();
export const { checks: ALL_CHECKS } = catalogue({ contract, scope: resolveOptions({}).scope });
export const SOME_TIME = "2027-01-04T02:00:00.000Z";

export const driftsOf = ({ results }) =>
  results.filter(({ id }) => id.includes(".drift.")).flatMap((it) => it.findings);

/** The paths of a shape that have drifted. */
export const drifted = (shape) =>
  Object.entries(shape).flatMap(([kind, paths]) =>
    Object.entries(paths).flatMap(([path, { change }]) => (change?.drift ? `${kind} ${path}` : [])),
  );

export function responsesOf(recording) {
  const read = responsesIn(recording.exchanges, observeRecording(ALL_CHECKS, recording), contract);
  return APIS.flatMap((api) => withoutJudged(read, api, contract));
}

/** A run's report, its recording, and the responses that drift is judged on. `out` is a folder that it may fill. */
export async function recorded(edits, out, options) {
  const report = await runAgainst(edits, { ...options, out });
  const recording = parseHar(splitHar(readFileSync(join(out, "exchanges.har"))));
  return { report, recording, responses: responsesOf(recording) };
}

/** A shape after a thousand nights like those it has. Against it, a form that replaces another is drift at once. */
export function aged(shape) {
  return JSON.parse(JSON.stringify(shape), (_, value) => (typeof value === "number" ? value * 1000 : value));
}

/** Returns a function that gives the drift which a fault shows when it is switched on, and when it is switched off. */
export async function switching(folder) {
  const { report, responses } = await recorded([], folder.path("healthy"), { seed: 7 });
  // With the history of another target, a report's shape is that of its own run alone.
  const history = { ...report, runId: "earlier", target: "https://other.example", shape: aged(report.shape) };
  const previous = folder.write("healthy.json", JSON.stringify(history));
  return async (fault, options) => {
    const faulty = await runWith(fault, { seed: 7, apis: [fault.api], previous, ...options });
    return {
      on: driftsOf(faulty).map(({ message }) => message),
      off: drifted(withRun(aged(faulty.shape), responses, SOME_TIME)),
    };
  };
}

/** Every fault, in two halves, so that two files can share the work. */
export function testEveryFault(half) {
  test("no fault is drift, when it is switched on or off", async (context) => {
    const driftBy = await switching(scratch(context));
    for (const fault of FAULTS.filter((_, at) => at % 2 === half))
      expect.soft(await driftBy(fault), fault.name).toEqual({ on: [], off: [] });
  });
}
