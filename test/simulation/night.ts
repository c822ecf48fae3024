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

/** One run with default options against the mock in the world of this seed. `behaviour` is a fault or a scenario. */
export async function night(seed, behaviour = {}, options = {}) {
  const [world, clock] = [{ ...worldOf(seed), ...options.world }, simulatedClock(seed)];
  const { edits, network, suiteClock } = enter(world, clock);
  const endpoint = new Endpoint(DEFAULT_SETTINGS, [...edits, behaviour.edit ?? {}], clock);
  const report = await runConformance({
    baseUrl: "https://staging.example",
    ...CREDENTIALS,
    ...knownOfMock({}),
    seed,
    clock: suiteClock,
    transport: simulatedTransport(endpoint, clock, network),
    ...behaviour.options,
    ...options,
  }).finally(() => endpoint.close());
  return { report, world, calls: endpoint.calls, floorMs: floorOf(endpoint.calls, world) };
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
