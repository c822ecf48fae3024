import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { loadContract } from "../lib/contract/load.ts";
import { makeReport } from "../lib/judge/make-report.ts";
import { quote } from "../lib/judge/shell-lines.ts";
import { readVerdictRules } from "../lib/judge/verdict.ts";
import { serveMock } from "../lib/mock/server.ts";
import type { Recording } from "../lib/model/recording.ts";
import type { Report } from "../lib/model/report.ts";
import { SetupError } from "../lib/model/setup-error.ts";
import type { Lane } from "../lib/model/terms.ts";
import { renderHar } from "../lib/recording/har.ts";
import { openOut, reportOutputs } from "../lib/report/files.ts";
import { selectChecks } from "../lib/run/plan.ts";
import { DEFAULTS } from "../lib/run/run.ts";
import { asCheck, duties } from "../suites/client/catalogue.ts";
import { Client, type Description } from "../suites/client/protocol.ts";
import { runTrials } from "../suites/client/trials.ts";
import { type RunOptions, resolveScope } from "./options.ts";

/** Seconds for one run of the command. */
export const CLIENT_TIMEOUT = 30;

/** Tests a client, given as a command, against the mock. */
export async function testClient(command: string[], options: RunOptions): Promise<Report> {
  const { timeout = CLIENT_TIMEOUT, concurrency = DEFAULTS.concurrency, deadline } = options;
  const scope = resolveScope({ ...options, seed: 0 });
  const contract = await loadContract(options);
  const all = duties(contract);
  const selected = selectChecks(
    all.map((duty) => asCheck(duty)),
    scope,
  ).map(({ id }) => id);
  const rules = readVerdictRules(
    options,
    all.map(({ id }) => id),
  );
  const write = openOut(options.out, {});

  const [startedAt, start] = [new Date().toISOString(), performance.now()];
  const overdue = deadline ? AbortSignal.timeout(Math.ceil(deadline * 1000)) : undefined;
  const signal = AbortSignal.any([options.signal ?? [], overdue ?? []].flat());
  setMaxListeners(0, signal);
  const client = new Client(command, timeout * 1000, signal);
  const shown = command.map((word) => client.secrets.text(word));
  const { apis, lanes } = await describe(client, shown, signal);

  const skipped: Record<string, string> = {};
  for (const { id, api, lanes: needed } of all) {
    if (!apis.includes(api)) skipped[id] = `The client does not use ${api}.`;
    else if (needed?.every((lane: Lane) => !lanes.includes(lane)))
      skipped[id] = "The client does not stream.";
  }
  const tried = all.filter(({ id }) => selected.includes(id) && !skipped[id]);
  const { trials, heldUp } = await runTrials(client, tried, lanes, {
    ...options,
    concurrency,
    signal,
    start,
  });

  const stopped = overdue?.aborted
    ? `The --deadline of ${deadline} s was reached.`
    : "The run was interrupted.";
  const exchanges = new Set([...trials.values()].flat().flatMap((trial) => trial.exchanges));
  const recording: Recording = {
    command: "client",
    runId: randomUUID(),
    startedAt,
    durationMs: Math.round(performance.now() - start),
    target: shown.map(quote).join(" "),
    scope,
    targetArguments: ["client", "--", ...shown],
    headerNames: [],
    tried: tried.map(({ id }) => id),
    skipped,
    blockers: signal.aborted ? [stopped] : [],
    exchanges: [...exchanges].sort((a, b) => a.id - b.id),
  };
  const checks = all.map((duty) => asCheck(duty, trials.get(duty.id), heldUp.get(duty.id)));
  const judged = makeReport("client", recording, checks, contract, rules);
  // The mocks are gone, so their timing and a command to reach them would only mislead.
  const report: Report = {
    ...judged,
    scope: { ...judged.scope, profile: undefined, apis: scope.apis.filter((api) => apis.includes(api)) },
    streams: [],
    exchanges: judged.exchanges.map((view) => ({ ...view, curl: undefined })),
  };
  write({ ...reportOutputs(report), "exchanges.har": () => renderHar(recording) });
  return report;
}

async function describe(client: Client, command: string[], signal: AbortSignal): Promise<Description> {
  const mock = await serveMock();
  const reply = await client.give({ type: "describe" }, mock.url).finally(mock.close);
  if (typeof reply !== "string") return reply;
  if (signal.aborted) return { apis: ["v3", "v2"], lanes: [] };
  throw new SetupError(
    `Cannot test ${command.map(quote).join(" ")}: given {"type":"describe"}, ${reply}. docs/onboarding.md has the protocol.`,
  );
}
