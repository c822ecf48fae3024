import { SetupError } from "../lib/basics/setup-error.ts";
import { quote } from "../lib/judge/shell-lines.ts";
import { serveMock } from "../lib/mock/server.ts";
import { APIS, LANES } from "../lib/model/api/terms.ts";
import type { Report } from "../lib/model/reports/report.ts";
import type { Recording } from "../lib/model/runs/recording.ts";
import { asCheck, duties, whyExempt } from "../suites/clients/catalogue.ts";
import { Client, type Description, lanesOf } from "../suites/clients/protocol.ts";
import { runTrials } from "../suites/clients/trials.ts";
import { finish } from "./job/finish.ts";
import { start } from "./job/job.ts";
import { CLIENT_TIMEOUT } from "./job/option-table.ts";
import { type RunOptions, resolveOptions } from "./job/options.ts";

/** Tests a client, given as a command, against the mock. */
export async function testClient(command: string[], given: RunOptions): Promise<Report> {
  const options = resolveOptions(given, { seed: 0, timeout: CLIENT_TIMEOUT });
  const job = await start("client", options, ({ contract }) => {
    const all = duties(contract);
    return { all, checks: all.map((duty) => asCheck(duty)), free: {} };
  });
  const { all, selected, scope, control } = job;
  const client = new Client(command, options.timeout * 1000, control.signal);
  const shown = command.map((word) => client.secrets.text(word));
  const description = await describe(client, shown, control.signal);

  const skipped = Object.fromEntries(
    all.flatMap((duty) => {
      const why = whyExempt(duty, description);
      return why ? [[duty.id, why]] : [];
    }),
  );
  const tried = all.filter(({ id }) => selected.some((it) => it.id === id) && !skipped[id]);
  const { trials, heldUp } = await runTrials({ client, description, control }, tried, options);

  const ran = [...new Set([...trials.values()].flat())];
  const { privacy } = job.rules;
  for (const question of ran.flatMap(({ task }) => task.questions)) privacy.allow(question);
  const exchanges = ran.flatMap((trial) => trial.exchanges).map((it) => privacy.copyOf(it));
  const recording: Recording = {
    command: "client",
    use: {
      lanes: Object.fromEntries(description.apis.map((api) => [api, lanesOf(description, api)])),
      tools: [],
    },
    example: description.example || undefined,
    ...control.end(),
    target: shown.map(quote).join(" "),
    scope,
    targetArguments: ["client", "--", ...shown],
    headerNames: [],
    tried: tried.map(({ id }) => id),
    skipped,
    exchanges: exchanges.sort((a, b) => a.id - b.id),
  };
  const checks = all.map((duty) => asCheck(duty, trials.get(duty.id), heldUp.get(duty.id)));
  return finish({ ...job, checks }, recording);
}

async function describe(client: Client, command: string[], signal: AbortSignal): Promise<Description> {
  const mock = await serveMock();
  const { reply, problem: failure } = await client.give({ type: "describe" }, mock.url).finally(mock.close);
  const laneless = reply?.apis.find((api) => lanesOf(reply, api).length === 0);
  if (reply && !laneless) return reply;
  if (signal.aborted) return { apis: [...APIS], lanes: [...LANES] };
  const problem = laneless ? `its "lanes" has none for ${laneless}` : failure;
  throw new SetupError(
    `Cannot test ${command.map(quote).join(" ")}: given {"type":"describe"}, ${problem}. docs/onboarding.md has the protocol.`,
  );
}
