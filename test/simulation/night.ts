import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { knownOfMock } from "../../commands/mock.ts";
import { runConformance } from "../../commands/run.ts";
import { Endpoint } from "../../lib/mock/endpoint.ts";
import { DEFAULT_SETTINGS } from "../../lib/mock/route/settings.ts";
import { DEFAULT_RATE } from "../../lib/run/run.ts";
import { CREDENTIALS } from "../helpers/run.ts";
import { simulatedClock } from "./clock.ts";
import { simulatedTransport } from "./transport.ts";
import { enter, worldOf } from "./world.ts";

const CONCURRENCY = 4;
export const DAY_MS = 86_400_000;

/**
 * Night after night against one mock, from this seed on. Each has the world of its own seed, and the report of the night
 * before as its history. `behaviour` is a fault or a scenario, and `options.world` overrides parts of every world.
 */
export async function* nights(first, count, behaviour = {}, { world: changes, ...options } = {}) {
  const [clock, edits] = [simulatedClock(first), []];
  const endpoint = new Endpoint(DEFAULT_SETTINGS, edits, clock);
  const folder = mkdtempSync(join(tmpdir(), "vera-"));
  const previous = join(folder, "report.json");
  try {
    for (let seed = first; seed < first + count; seed++) {
      const world = { ...worldOf(seed), ...changes };
      const { edits: surroundings, network, suiteClock } = enter(world, clock);
      const calls = [];
      const log = { wire: (wire, call) => calls.push(call) && wire };
      edits.splice(0, edits.length, ...surroundings, behaviour.edit ?? {}, log);
      const report = await runConformance({
        baseUrl: "https://staging.example",
        ...CREDENTIALS,
        ...knownOfMock({}),
        seed,
        previous: seed > first ? previous : undefined,
        clock: suiteClock,
        transport: simulatedTransport(endpoint, clock, network),
        ...behaviour.options,
        ...options,
      });
      yield { seed, report, world, calls, floorMs: floorOf(calls, world) };
      writeFileSync(previous, JSON.stringify(report));
      await new Promise((resolve) => clock.after(DAY_MS, resolve));
    }
  } finally {
    endpoint.close();
    rmSync(folder, { recursive: true });
  }
}

/** One night, with no history. */
export async function night(seed, behaviour, options) {
  for await (const only of nights(seed, 1, behaviour, options)) return only;
}

/** The least time in which any runner could have sent these requests. */
function floorOf(calls, { limit, answersAtOnce = CONCURRENCY }) {
  const sum = (some) => some.reduce((total, { reply }) => total + (reply.durationMs ?? 0), 0);
  const answers = calls.filter(({ route, answer }) => route === "chat" && answer);
  const admitted = calls.filter(({ reply }) => reply.status !== 429);
  return Math.max(
    (admitted.length / DEFAULT_RATE) * 60_000,
    (admitted.filter(({ role }) => role === "main").length / limit.perMinute) * 60_000,
    sum(answers) / Math.min(CONCURRENCY, answersAtOnce),
    ...answers.map(({ answer }) => sum(answers.filter((it) => it.answer.threadId === answer.threadId))),
  );
}
