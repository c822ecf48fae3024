import { when } from "../../lib/mock/edits/when.ts";
import { apiOf } from "../../lib/model/apis.ts";
import { Slots } from "../../lib/run/slots.ts";
import { noisy, SLIPS } from "../../suites/scenarios/mishaps.ts";
import { resultOf, runAgainst } from "../helpers/run.ts";

// How often `standard` is red on an honest server whose model slips, and whether a habit still shows among the slips.

const SEEDS = 200;
const slots = new Slots(4);
const run = (edits, seed) => slots.use(() => runAgainst(edits, { seed }));

const reports = await Promise.all(
  Array.from({ length: SEEDS }, (_, seed) =>
    run(noisy, seed).then(({ verdict, usage }) => ({ seed, verdict, usage })),
  ),
);
const notGreen = reports.filter(({ verdict }) => verdict !== "conformant");
console.log(`${notGreen.length} of ${SEEDS} runs were not conformant`, notGreen);
console.log(`At most ${Math.max(...reports.map(({ usage }) => usage.answers))} answers in a run`);

const habits = Object.values(SLIPS).flatMap(({ edit, checks }) =>
  checks.flatMap((check) => [1, 2, 3, 4, 5].map((seed) => ({ edit, check, seed }))),
);
const statuses = await Promise.all(
  habits.map(({ edit, check, seed }) =>
    run([noisy, when({ api: apiOf(check) }, edit)], seed).then((it) => resultOf(it, check).status),
  ),
);
const missed = habits
  .filter((_, at) => statuses[at] !== "fail")
  .map(({ check, seed }) => `${check}, seed ${seed}`);
console.log(`${habits.length - missed.length} of ${habits.length} habits failed their check`, missed);
