import { LISTINGS } from "../../commands/list.ts";
import { knownOfMock } from "../../commands/mock.ts";
import { runConformance } from "../../commands/run.ts";
import { matches } from "../../lib/basics/glob.ts";
import { MOCK_REFUSED_QUESTION } from "../../lib/mock/content/compose.ts";
import { Endpoint } from "../../lib/mock/endpoint.ts";
import { MOCK_KEYS } from "../../lib/mock/route/accounts.ts";
import { DEFAULT_SETTINGS } from "../../lib/mock/route/settings.ts";
import { serveMock } from "../../lib/mock/server.ts";
import { FAULTS } from "../../suites/faults.ts";
import { simulatedClock } from "../simulation/clock.ts";
import { simulatedTransport } from "../simulation/transport.ts";

export const CREDENTIALS = { keys: MOCK_KEYS, refusedQuestion: MOCK_REFUSED_QUESTION, seed: 1 };

/**
 * Calls `use` with the options that point a command at a mock on real sockets, and with that mock. Answers are instant.
 * It is for what only sockets can show: other programs, proxies and TLS.
 */
export async function withMock(edits, use, answerMs = 0) {
  const mock = await serveMock({ answerMs, edits: [edits].flat() });
  try {
    return await use({ baseUrl: mock.url, ...CREDENTIALS }, mock);
  } finally {
    await mock.close();
  }
}

/** A mock on simulated time, where every count is exact and a wait costs nothing, and the options that point at it. */
export function simulation(edits = [], answerMs = DEFAULT_SETTINGS.answerMs, seed = 0) {
  const clock = simulatedClock(seed);
  const endpoint = new Endpoint(
    { ...DEFAULT_SETTINGS, answerMs },
    Array.isArray(edits) ? edits : [edits],
    clock,
  );
  const transport = simulatedTransport(endpoint, clock);
  return { endpoint, target: { baseUrl: "http://127.0.0.1:1", ...CREDENTIALS, clock, transport } };
}

/** As `withMock`, on simulated time. */
export async function withSimulation(edits, use, answerMs, seed) {
  const { target, endpoint } = simulation(edits, answerMs, seed);
  try {
    return await use(target, endpoint);
  } finally {
    endpoint.close();
  }
}

/** A whole run, on simulated time, against a mock with these edits. */
export const runAgainst = (edits, { answerMs, ...options } = {}) =>
  withSimulation(
    edits,
    (target) => runConformance({ ...target, ...knownOfMock({}), ...options }),
    answerMs,
    options.seed,
  );

/** The same against a fault or a scenario, with any options that it needs. */
export const runWith = ({ edit, options }, given) => runAgainst(edit, { ...options, ...given });

const CHECK_IDS = (await LISTINGS.checks()).map(({ id }) => id);

/** Options that judge only these checks, on the walks of a whole run. With `only`, they would get short walks. */
export const allBut = (...globs) => ({ skip: CHECK_IDS.filter((id) => !matches(id, globs)) });

export const faultNamed = (name) => FAULTS.find((it) => it.name === name);
export const resultOf = (report, id) => report.results.find((result) => result.id === id);
export const idsWith = (report, status) =>
  report.results.filter((it) => it.status === status).map(({ id }) => id);
export const messagesWith = (report, status) =>
  report.results.filter((it) => it.status === status).map(({ id, message }) => `${id}: ${message}`);

/** On real sockets, what these checks see rests on when requests overlap, and so on how busy the machine is. */
export const TIMED = [
  "*.resume",
  "*.stream.live",
  "v3.threads.busy",
  "*.errors.rate-limit-true",
  "*.errors.rate-limit-own",
];

export const REPORT_FILES = ["exchanges.har", "junit.xml", "report.html", "report.json", "report.md"];

export function isCaught(report, check) {
  const { status, level } = resultOf(report, check);
  return status === (level === "MUST" ? "fail" : "warn");
}
