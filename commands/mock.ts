import { SetupError, usingOptions } from "../lib/basics/setup-error.ts";
import { counted, duration, printable } from "../lib/basics/text.ts";
import type { Contract } from "../lib/contract/contract.ts";
import { findNamed } from "../lib/contract/explain/meant.ts";
import { builtInContract, loadContract, type SpecOptions } from "../lib/contract/load.ts";
import type { Edit } from "../lib/mock/edits/edit.ts";
import { ACCOUNTS } from "../lib/mock/route/accounts.ts";
import { DEFAULT_SETTINGS } from "../lib/mock/route/settings.ts";
import type { Behaviour } from "../lib/mock/scenarios/behaviour.ts";
import { combine } from "../lib/mock/scenarios/combine.ts";
import { type Mock, serveEndpoint } from "../lib/mock/server.ts";
import type { Scope } from "../lib/model/runs/recording.ts";
import { realClock } from "../lib/system/clock.ts";
import type { ListenOptions } from "../lib/system/listen.ts";
import { FAULTS } from "../suites/faults.ts";
import { type DoubleSetup, mistakesOf, type ReceivedRequest } from "./double/double.ts";
import { addStub, Doubles } from "./double/doubles.ts";
import { following, questionLimits } from "./double/follow.ts";
import { readReplay } from "./double/replay.ts";
import type { Stub } from "./double/stub.ts";
import { readStubs } from "./double/stubs-file.ts";
import { vetEntry } from "./job/options.ts";

export interface StartMockOptions extends SpecOptions, ListenOptions {
  /** How long an answer takes: 300 by default, or as long as it did in the recording. */
  answerMs?: number;
  /** How much of that passes before the first text. */
  firstTextMs?: number;
  /** Names that `list faults` and `list scenarios` print. */
  fault?: string;
  scenario?: string | string[];
  /** A YAML or JSON file of stubs, which a reset brings back. */
  stubs?: string;
  /** A HAR, or a folder of reports, whose answers take the place of the canned ones. */
  replay?: string;
  /**
   * Called with a line for each request, and a line for each mistake in it. The first gives the time since the request
   * before, which shows a retry that came too soon.
   */
  log?(line: string): void;
}

export interface RunningMock extends Omit<Mock, "calls"> {
  /** Throws, with every reason, if Vera could not send its reply. The newest stub that matches wins. */
  stub(stub: Stub): void;
  /** The latest 1,000, oldest first. */
  requests(): ReceivedRequest[];
  /** Forgets the stubs that were added, the requests and the threads. */
  reset(): void;
}

const scenariosOf = ({ scenario = [] }: StartMockOptions): string[] => [scenario].flat();

function faultsOf({ fault }: StartMockOptions): Behaviour[] {
  return fault === undefined ? [] : [findNamed("fault", FAULTS, fault)];
}

function logging(log: (line: string) => void, contract: () => Contract): Edit {
  return {
    wire(wire, call, { calls }) {
      const [{ method, path, time, rawBody }, last] = [call, calls.at(-1)];
      const repeat = rawBody !== "" && rawBody === last?.rawBody ? ", with the same body" : "";
      log(
        printable(
          `${method} ${path} ${wire.status}${last ? `, ${duration(time - last.time)} after the last${repeat}` : ""}`,
        ),
      );
      for (const mistake of mistakesOf(call, contract)) log(`  ${printable(mistake)}`);
      return wire;
    },
  };
}

/**
 * Reads and validates all that the options name. Without a contract, the built-in one is loaded when it is first
 * needed.
 */
export function setupOf(options: StartMockOptions, given?: Contract): DoubleSetup {
  const { firstTextMs, stubs, replay, log } = options;
  const answerMs = options.answerMs ?? (firstTextMs ?? 0) + DEFAULT_SETTINGS.answerMs;
  if (firstTextMs !== undefined && firstTextMs > answerMs)
    throw new SetupError("--first-text-ms is a part of --answer-ms, so it cannot be more.").about(
      "firstTextMs",
      "answerMs",
    );
  const contract = (): Contract => given ?? builtInContract();
  const scenarios = combine(scenariosOf(options)).map(({ name }) => name);
  const isPaced = (options.answerMs ?? firstTextMs) === undefined;
  return {
    contract,
    settings: { ...DEFAULT_SETTINGS, answerMs, firstTextMs },
    clock: realClock,
    following: given ? following(given) : [],
    scenarios,
    stubs: stubs === undefined ? [] : usingOptions(["stubs"], () => readStubs(stubs, contract(), scenarios)),
    replay:
      replay === undefined
        ? undefined
        : usingOptions(["replay"], () => readReplay(replay, contract(), isPaced)),
    last: [...faultsOf(options).map(({ edit }) => edit), ...(log ? [logging(log, contract)] : [])],
  };
}

/** Serves the mock until `close` is called. */
export async function startMock(options: StartMockOptions = {}): Promise<RunningMock> {
  vetEntry("startMock", "mock", options, { log: "function" });
  // The log needs the contract, and loading it on the first request would delay that one.
  const isNeeded = options.spec ?? options.overlays ?? options.log;
  return startMockOf(isNeeded ? await loadContract(options) : undefined, options);
}

/** Like `startMock`, for a command that has already validated its options and loaded the contract. */
export async function startMockOf(
  contract: Contract | undefined,
  options: StartMockOptions,
): Promise<RunningMock> {
  const doubles = new Doubles(setupOf(options, contract));
  const { main } = doubles;
  return {
    ...(await serveEndpoint(doubles, options)),
    stub(stub) {
      const mistakes = addStub(main, JSON.stringify(stub ?? null));
      if (mistakes.length > 0)
        throw new SetupError(`The stub has ${counted(mistakes.length, "mistake")}.`).listing(mistakes);
    },
    requests: () => main.requests(),
    reset: () => main.reset(),
  };
}

/** The mock's tools and limits, as options for a run, so that no check is skipped for lack of them. */
export function knownOfMock(options: StartMockOptions, contract = builtInContract()): Partial<Scope> {
  const tools = contract.v3.tools.map(({ id }) => id);
  const usual = {
    tools,
    limitedTools: ACCOUNTS.noTools.tools.filter((id) => tools.includes(id)),
    questionLimit: questionLimits(contract).v3,
    maxTurns: DEFAULT_SETTINGS.maxTurns,
  };
  const behaviours = [...combine(scenariosOf(options)), ...faultsOf(options)];
  return Object.assign(usual, ...behaviours.map((it) => it.options));
}
