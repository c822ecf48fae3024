#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { CommanderError } from "commander";
import { FlawedRun } from "../commands/job/finish.ts";
import { OPTIONS } from "../commands/job/option-table.ts";
import { messageOf, SetupError } from "../lib/basics/setup-error.ts";
import { printable } from "../lib/basics/text.ts";
import { EXIT_STATUS } from "../lib/judge/verdict.ts";
import { environmentSecrets } from "../lib/wire/masking/secrets.ts";
import { useConfig } from "./config.ts";
import { createProgram } from "./program.ts";

const NPM_HINT = `Put "--" before the flags: npm run conform -- --mock (in PowerShell, quote it: '--')`;
const viaNpmScript =
  process.env.npm_command !== "exec" && /vera-conform/.test(process.env.npm_lifecycle_script ?? "");

const program = createProgram();
const whereConfigured = useConfig(program);

/** Without `--`, npm keeps the flags for itself, and leaves a trace of each in the environment. */
function refuseSwallowedFlags(): void {
  // `timeout` and `json` are also npm's own settings, so their variables prove nothing.
  const kept = OPTIONS.filter(({ name }) => name !== "timeout" && name !== "json")
    .filter(({ key }) => `npm_config_${key.replaceAll("-", "_")}` in process.env)
    .map(({ key }) => `--${key}`);
  if (viaNpmScript && kept.length > 0)
    throw new SetupError(`npm kept ${kept.join(", ")} for itself. ${NPM_HINT}`);
}

/**
 * npm and npx start the command through a shell, which dies of a SIGTERM without passing it on. So the loss of that shell
 * counts as the signal, unless the script put the command in the background.
 */
function endWithShell(): void {
  const [{ npm_lifecycle_script: script = "" }, shell] = [process.env, process.ppid];
  if (!/vera-conform/.test(script) || /(?<![&>])&(?![&>])/.test(script)) return;
  const timer = setInterval(() => {
    if (process.ppid === shell) return;
    clearInterval(timer);
    process.kill(process.pid, "SIGTERM");
  }, 50).unref();
}

function describeError(error: unknown): string {
  if (error instanceof FlawedRun) return error.message;
  if (error instanceof SetupError) return error.message + whereConfigured(error);
  if (!(error instanceof CommanderError))
    return `This is a bug in the suite; please report it: ${messageOf(error)}`;
  if (error.code === "commander.excessArguments")
    return `One of the arguments is neither a command (${program.commands.map((it) => it.name()).join(", ")}) nor a flag's value. ${viaNpmScript ? NPM_HINT : "See --help."}`;
  // The value after an unknown flag's = may be a key.
  const cause = error.message
    .replace(/^error: /, "")
    .replace(/^(unknown option '(?:--[^=']*|-[^-]))[^\n]*'/, "$1'");
  return `${cause.replace(/\.?\n/g, " ").replace(/\.$/, "")}. See --help.`;
}

function fail(error: unknown): never {
  if (error instanceof CommanderError && error.exitCode === 0) process.exit(0);
  const text = environmentSecrets().text(describeError(error));
  const lines = error instanceof SetupError && error.mistakes.length > 0 ? text.split("\n  ") : [text];
  console.error(`vera-conform: ${lines.map((line) => printable(line)).join("\n  ")}`);
  process.exit(EXIT_STATUS.error);
}

// V8 would recompile undici's HTTP parser in the background, which takes over 100 MB and gains a run nothing.
setFlagsFromString("--liftoff-only");
// Node's own status for a crash is 1, which would read as a verdict on the server.
process.on("uncaughtException", fail);
// A closed pipe, as with `| head`, must not stop the reports from being written.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  refuseSwallowedFlags();
  endWithShell();
  await program.parseAsync();
} catch (error) {
  fail(error);
}
// A team's own checks may have left a timer or a socket open. The command ends all the same, once its output is written.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))),
);
process.exit();
