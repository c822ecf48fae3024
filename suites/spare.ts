// Spends a run's spare answers on the API and lane in which earlier runs saw intermittent failures, or have seen the
// fewest answers.

import { LANES } from "../lib/model/api/terms.ts";
import { type LaneTally, talliesOf } from "../lib/model/runs/carried.ts";
import type { Context, Probe } from "../lib/run/probe.ts";
import { plainBody as v2Body } from "./v2/bodies.ts";
import { plainBody as v3Body } from "./v3/bodies.ts";
import { walking } from "./walks/walking.ts";

const FOR_A_DOUBT = 3;

/** `doubts` go before the seeded walks, and `leastSeen` after them. */
export function spareProbes(context: Context): Record<"doubts" | "leastSeen", Probe[]> {
  const { carried, apis } = context.scope;
  const kinds = apis.flatMap((api) =>
    LANES.map((lane) => ({ api, lane, tallies: talliesOf(carried, api, lane) })),
  );
  const seen = (tallies: LaneTally[]): number => tallies.reduce((sum, { answers }) => sum + answers, 0);
  const leastFirst = kinds
    .filter(() => carried?.runs.length)
    .sort((a, b) => seen(a.tallies) - seen(b.tallies));
  const doubted = leastFirst.filter(({ tallies }) =>
    tallies.some((it) => it.failureFrames > 0 || it.intermittent),
  );
  const asking = (some: typeof kinds, first: number): Probe[] =>
    some.map(({ api, lane }, at) =>
      walking(
        context,
        `${api}.ask.spare-${first + at}`,
        {
          base: { v3: v3Body, v2: v2Body }[api](context),
          steps: [{ do: "ask", lane, about: "a spare answer" }],
        },
        { optional: true, round: "last" },
      ),
    );
  const inTurn = Array.from({ length: FOR_A_DOUBT }, (_, at) => doubted[at % doubted.length] ?? []).flat();
  return { doubts: asking(inTurn, 1), leastSeen: asking(leastFirst.slice(0, 1), FOR_A_DOUBT + 1) };
}
