import { InvalidArgumentError, Option } from "commander";
import { CONFIG_FILE } from "../commands/config/apply.ts";
import type { Flags, RunOptions } from "../commands/job/options.ts";
import { DEFAULTS, fromFlags } from "../commands/job/options.ts";
import { PROFILES } from "../lib/model/terms.ts";
import { printable } from "../lib/model/text.ts";
import { DEFAULT_RATE } from "../lib/run/run.ts";

export function number(typed: string): number {
  if (!/^-?(\d+\.?\d*|\.\d+)$/.test(typed.trim())) throw new InvalidArgumentError("It takes a plain number.");
  return Number(typed);
}

const repeated = (typed: string, earlier: string[] = []): string[] => [...earlier, typed];

/** Commas or spaces, since PowerShell turns an unquoted `a,b` into `a b`. */
const listed = (typed: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...typed.split(/[\s,]+/).filter(Boolean),
];

/** An unset variable in a script must not silently drop a filter or a file. */
function filled<T>(parse: (typed: string, earlier: T) => T) {
  return (typed: string, earlier: T): T => {
    if (/^[\s,]*$/.test(typed)) throw new InvalidArgumentError("It cannot be empty.");
    return parse(typed, earlier);
  };
}

const globs = filled(listed);
const path = filled<string>((typed) => typed);

type Definition = [flags: string, help: string, parse?: (typed: string, earlier: never) => unknown];

const DEFINITIONS = {
  config: ["--config <file>", `a YAML file of these options (default: ${CONFIG_FILE}, if it is there)`, path],
  baseUrl: ["--base-url <url>", "the server to test (or VERA_BASE_URL); there is no default"],
  mock: ["--mock", "test the built-in mock instead"],
  fault: ["--fault <name>", "give the mock one of its faults"],
  scenario: ["--scenario <name>", "give the mock one of its scenarios"],
  allowProduction: ["--allow-production", "run even if the URL is the spec's production server"],
  wait: ["--wait <seconds>", "wait this long for a target that is still starting", number],
  profile: ["--profile <name>", `${PROFILES.join(", ")} (default: standard)`],
  api: ["--api <version>", "v2 or v3; repeatable (default: both)", globs],
  only: ["--only <glob>", "only the checks that match; repeatable", globs],
  skip: ["--skip <glob>", "leave out the checks that match; repeatable", globs],
  probe: ["--probe <id>", "also send this probe, as a rerun line does; repeatable", globs],
  seed: ["--seed <n>", "gives the same requests again (default: random)", number],
  dryRun: ["--dry-run", "print the plan and its cost, and send nothing"],
  tools: ["--tools <list>", "the tools that the key should have, with commas", listed],
  limitedTools: ["--limited-tools <list>", "the same for VERA_API_KEY_NO_TOOLS", listed],
  header: ["--header <header>", "'Name: value' to add to every request; repeatable, and masked", repeated],
  cert: ["--cert <file>", "a client certificate, as PEM", path],
  certKey: [
    "--cert-key <file>",
    "its private key, as PEM; a passphrase comes from VERA_CERT_PASSPHRASE",
    path,
  ],
  keyless: ["--keyless", "a gateway adds the key: send none, and skip the checks on keys"],
  questionLimit: ["--question-limit <n>", "the longest question that v3 accepts, in characters", number],
  maxTurns: ["--max-turns <n>", "the turns that fill a v3 thread", number],
  idleTimeout: [
    "--idle-timeout <seconds>",
    "the silence after which proxies cut a stream (default: 60)",
    number,
  ],
  spec: ["--spec <file>", "a newer copy of Vera's OpenAPI document, as JSON or YAML", path],
  overlay: ["--overlay <file>", "an OpenAPI Overlay to apply after ours; repeatable", filled(repeated)],
  timeout: ["--timeout <seconds>", `the limit for one whole request (default: ${DEFAULTS.timeout})`, number],
  deadline: ["--deadline <seconds>", "the limit for the run", number],
  concurrency: ["--concurrency <n>", `how many at once (default: ${DEFAULTS.concurrency})`, number],
  rate: ["--rate <per-minute>", `requests a minute (default: ${DEFAULT_RATE}; no limit on loopback)`, number],
  maxAnswers: ["--max-answers <n>", "the most paid answers (default: the profile's)", number],
  maxRequests: ["--max-requests <n>", "the most requests (default: the profile's)", number],
  out: ["--out <dir>", "the folder for reports (default: reports)", path],
  keepText: ["--keep-text", "let questions and answers into what is printed and written; never keys"],
  baseline: ["--baseline <file>", "a YAML file of known failures", path],
  updateBaseline: ["--update-baseline", "add this run's failures to the baseline, and drop what now passes"],
  previous: ["--previous <report>", "an earlier report.json to compare with", path],
  require: [
    "--require <glob>",
    "checks that must be exercised, or the run is inconclusive; repeatable",
    globs,
  ],
  strict: ["--strict", "make warnings fail"],
} satisfies Record<string, Definition>;

export type OptionName = keyof typeof DEFINITIONS;
export const OPTION_NAMES = Object.keys(DEFINITIONS) as OptionName[];

export function option(name: OptionName): Option {
  const [flags, help, parse]: Definition = DEFINITIONS[name];
  return parse ? new Option(flags, help).argParser(parse as never) : new Option(flags, help);
}

export function notify(line: string): void {
  console.error(printable(line));
}

export function toRunOptions(flags: Flags): RunOptions {
  return { out: "reports", ...fromFlags(flags), onNotice: notify };
}
