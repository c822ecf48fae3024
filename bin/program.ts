import { setFlagsFromString } from "node:v8";
import { Argument, Command } from "commander";
import { MOCK_PORT } from "../commands/job/option-table.ts";
import type { Flags } from "../commands/job/options.ts";
import type { LISTINGS } from "../commands/list.ts";
import type { StartMockOptions } from "../commands/mock.ts";
import { SetupError } from "../lib/basics/setup-error.ts";
import { KEY_VARIABLES, type KeyRole, REFUSED_QUESTION_VARIABLE } from "../lib/model/api/terms.ts";
import { TOPICS } from "../lib/model/checks/topics.ts";
import { columns } from "../lib/report/terminal.ts";
import { packageVersion } from "../lib/system/package.ts";
import { toRunOptions, withFlags } from "./flags.ts";
import { present, presentNews, presentPlan, presentProxy, watched } from "./present.ts";

// Each command's code is loaded when it is called: loading all of it would be a third of a quick run.

type Listing = keyof typeof LISTINGS;
/** A record and not a list, so that leaving out a kind is a compile error. */
const KINDS: Record<Listing, 0> = { checks: 0, faults: 0, scenarios: 0, "client-checks": 0 };

export function createProgram(): Command {
  const program = new Command("vera-conform")
    .description("Test a server against the contract of Vera Health's chat API. Set VERA_API_KEY first.")
    .version(packageVersion)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => {} })
    .hook("preSubcommand", (root, command) => {
      if (Object.keys(root.opts()).length > 0)
        throw new SetupError(`Put the options after "${command.name()}".`);
    });

  withFlags(program, "run").action(async ({ dryRun, ...flags }: Flags) => {
    const { prepareRun, runConformance, runOptionsOf } = await import("../commands/run.ts");
    const options = toRunOptions(flags);
    if (dryRun)
      presentPlan(
        await prepareRun({ ...runOptionsOf("vera-conform", options), lastFailed: false, out: undefined }),
      );
    else await present(flags, watched(flags, runConformance));
  });

  withFlags(program.command("mock"))
    .description("Serve a mock of Vera's API, until interrupted.")
    .action(serve);

  withFlags(program.command("list"))
    .description("List the checks, or the mock's faults or scenarios.")
    .addArgument(new Argument("[kind]", "what to list").choices(Object.keys(KINDS)).default("checks"))
    .action(list);

  withFlags(program.command("judge"))
    .description("Run the checks on a recording or a saved answer, with no network.")
    .argument(
      "<file>",
      "a folder of reports, a HAR of ours or of another program, a saved stream or a saved JSON answer",
    )
    .action(async (file: string, flags: Flags) => {
      const { judgeFile } = await import("../commands/judge.ts");
      await present(flags, judgeFile(file, toRunOptions(flags)));
    });

  withFlags(program.command("proxy"))
    .description("Relay your service's traffic unchanged, and check both sides, until interrupted.")
    .action(async (flags: Flags) => {
      // V8 would let garbage grow to four times what is in use, which adds 100 MB to a long session.
      setFlagsFromString("--heap-growing-percent=20");
      const { proxy } = await import("../commands/proxy.ts");
      const handlers = { onListening: presentProxy, onNews: presentNews };
      await present(
        flags,
        watched(flags, (options) => proxy({ ...options, ...handlers })),
      );
    });

  withFlags(program.command("explain"))
    .description("Say why a request's body would be rejected, with no network.")
    .argument("<file>", "the body, or - for standard input")
    .action(async (file: string, flags: Flags) => {
      const { explainFile } = await import("../commands/explain.ts");
      const { valid, lines } = await explainFile(file, toRunOptions(flags));
      console.log(lines.join("\n"));
      process.exitCode = valid ? 0 : 1;
    });

  withFlags(program.command("onboard"))
    .description("Make the checklist that a partner needs to go live, for at most 8 paid answers.")
    .action(async (flags: Flags) => {
      const { onboard, prepareOnboarding } = await import("../commands/onboard.ts");
      const options = toRunOptions(flags);
      if (flags.dryRun) return presentPlan(await prepareOnboarding({ ...options, out: undefined }));
      await present(flags, watched(flags, onboard));
    });

  withFlags(program.command("review"))
    .description("Show which partners are ready, from their checklists.")
    .argument("<file...>", "a checklist.json, or a signed copy of checklist.html")
    .action(async (files: string[], { json }: { json?: boolean }) => {
      const { renderReview, review } = await import("../commands/review.ts");
      const found = review(files);
      console.log(json ? JSON.stringify(found, null, 2) : renderReview(found));
      process.exitCode = found.ready ? 0 : 1;
    });

  withFlags(program.command("client"))
    .description("Test how your client sends requests and reads answers, against the mock.")
    .usage("[options] -- <command...>")
    .argument("<command...>", "runs your client, which reads one JSON task and prints one JSON reply")
    .passThroughOptions()
    .action(async (command: string[], flags: Flags) => {
      const { testClient } = await import("../commands/client.ts");
      await present(
        flags,
        watched(flags, (options) => testClient(command, options)),
      );
    });

  return program;
}

/**
 * Scripts read the mock's variables from standard output, so a piped log goes to standard error. Lines are dropped if
 * nobody reads them.
 */
function logLine(line: string): void {
  const stream = process.stdout.isTTY ? process.stdout : process.stderr;
  if (!stream.writableNeedDrain) stream.write(`${line}\n`);
}

async function serve(options: StartMockOptions): Promise<void> {
  const { startMock } = await import("../commands/mock.ts");
  const mock = await startMock({ port: MOCK_PORT, ...options, log: logLine });
  const stopped = new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));
  const keys = Object.entries(mock.keys).map(([role, key]) => `${KEY_VARIABLES[role as KeyRole]}=${key}`);
  const variables = [
    `VERA_BASE_URL=${mock.url}`,
    ...keys,
    `${REFUSED_QUESTION_VARIABLE}='${mock.refusedQuestion}'`,
  ];
  console.log(`The mock is listening on ${mock.url}\n\n${variables.join("\n")}`);
  await stopped;
  await mock.close();
}

async function list(kind: Listing, { json, checks }: Flags & { json?: boolean }): Promise<void> {
  const { LISTINGS } = await import("../commands/list.ts");
  const entries = await LISTINGS[kind](checks);
  const rows = entries.map((it) => {
    if ("id" in it) return [it.id, it.level, it.statement];
    return "check" in it ? [it.name, it.check] : [it.name, it.legal ? "legal" : "trouble", it.summary];
  });
  const topics = entries.map((it) => ("topic" in it ? it.topic : undefined));
  const headed = columns(rows, "words").flatMap((line, at) => {
    const topic = topics[at];
    return topic && topic !== topics[at - 1] ? ["", `${TOPICS[topic]} (--topic ${topic})`, line] : line;
  });
  console.log(json ? JSON.stringify(entries, null, 2) : headed.join("\n").trimStart());
}
