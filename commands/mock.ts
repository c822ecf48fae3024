import type { Contract } from "../lib/contract/contract.ts";
import { explain, reasonLine } from "../lib/contract/explain/explain.ts";
import { loadContract } from "../lib/contract/load.ts";
import type { Edit } from "../lib/mock/edits/edit.ts";
import { ACCOUNTS, TOOL_IDS } from "../lib/mock/route/accounts.ts";
import { DEFAULT_SETTINGS } from "../lib/mock/route/settings.ts";
import { type Mock, serveMock } from "../lib/mock/server.ts";
import type { Scope } from "../lib/model/recording.ts";
import { UnknownName } from "../lib/model/setup-error.ts";
import { duration, printable } from "../lib/model/text.ts";
import { FAULTS } from "../suites/faults.ts";
import type { Behaviour } from "../suites/scenarios/behaviour.ts";
import { SCENARIOS } from "../suites/scenarios/index.ts";

export interface StartMockOptions {
  /** A free one by default. */
  port?: number;
  /** Loopback by default. */
  host?: string;
  /** How long an answer takes: 300 by default. */
  answerMs?: number;
  /** Names that `list faults` and `list scenarios` print. */
  fault?: string;
  scenario?: string;
  /**
   * Given a line for each request, with the time since the one before, which shows a hasty retry or a repeat; and
   * after a 400, a line for each mistake in the body.
   */
  log?(line: string): void;
}

export type RunningMock = Omit<Mock, "calls">;

function behaviours({ fault, scenario }: StartMockOptions): Behaviour[] {
  const find = (kind: string, name: string | undefined, known: Behaviour[]): Behaviour[] => {
    const found = known.filter((it) => it.name === name);
    if (name !== undefined && found.length === 0)
      throw new UnknownName(
        `There is no ${kind} named "${name}". "list ${kind}s" shows them.`,
        name,
        known.map((it) => it.name),
      ).about(kind);
    return found;
  };
  return [...find("scenario", scenario, SCENARIOS), ...find("fault", fault, FAULTS)];
}

function logging(log: (line: string) => void, contract: Contract): Edit {
  return {
    wire(wire, { method, path, time, rawBody, api }, { calls }) {
      const last = calls.at(-1);
      const repeat = rawBody !== "" && rawBody === last?.rawBody ? ", with the same body" : "";
      log(
        printable(
          `${method} ${path} ${wire.status}${last ? `, ${duration(time - last.time)} after the last${repeat}` : ""}`,
        ),
      );
      const reasons = api && wire.status === 400 ? explain(rawBody, api, contract) : [];
      for (const reason of reasons) log(`  ${printable(reasonLine(rawBody, reason))}`);
      return wire;
    },
  };
}

/** Serves the mock until `close` is called. */
export async function startMock(options: StartMockOptions = {}): Promise<RunningMock> {
  const { port, host, answerMs, log } = options;
  const edits = behaviours(options).map(({ edit }) => edit);
  if (log) edits.push(logging(log, await loadContract()));
  const { calls: _, ...mock } = await serveMock({ port, host, answerMs, edits });
  return mock;
}

/** What a run can be told about the mock, so that no check is skipped for want of it. */
export function knownOfMock(options: StartMockOptions): Partial<Scope> {
  const { questionLimit, maxTurns } = DEFAULT_SETTINGS;
  const usual = {
    tools: [...TOOL_IDS],
    limitedTools: [...ACCOUNTS.noTools.tools],
    questionLimit: questionLimit.v3,
    maxTurns,
  };
  return Object.assign(usual, ...behaviours(options).map((it) => it.options));
}
