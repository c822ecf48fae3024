import { randomInt } from "node:crypto";
import { SetupError, usingOptions } from "../../lib/basics/setup-error.ts";
import { suggestion } from "../../lib/contract/explain/meant.ts";
import type { SpecOptions } from "../../lib/contract/load.ts";
import type { VerdictOptions } from "../../lib/judge/verdict.ts";
import { APIS, KEY_VARIABLES, type Keys } from "../../lib/model/api/terms.ts";
import type { Check } from "../../lib/model/checks/check.ts";
import type { Scope } from "../../lib/model/runs/recording.ts";
import type { Questions, SendOptions } from "../../lib/run/probe.ts";
import type { CertificateOptions } from "../../lib/wire/connection/certificate.ts";
import type { Fetch } from "../../lib/wire/fetch-transport.ts";
import {
  type CommandName,
  DEFAULTS,
  type NamedOption,
  OPTIONS,
  type OptionName,
  rangeInWords,
} from "./option-table.ts";

/** Each option is the command line's flag of the same name. Times are in seconds. */
export interface RunOptions
  extends Partial<Omit<Scope, "essential" | "inProcess" | "carried">>,
    SpecOptions,
    CertificateOptions,
    VerdictOptions,
    Partial<Omit<SendOptions, "onExchange">> {
  baseUrl?: string;
  /** A function from `Request` to `Response`, which replaces the network. `baseUrl` is then optional. */
  fetch?: Fetch;
  lastFailed?: boolean;
  bail?: boolean;
  /** By role. Without this, keys come from the VERA_API_KEY variables. */
  keys?: Keys;
  refusedQuestion?: string;
  headers?: Record<string, string>;
  deadline?: number;
  /** Stops the run early; what was learnt is still reported. */
  signal?: AbortSignal;
  /** Tests the built-in mock instead, with any fault and scenarios that are named. */
  mock?: boolean;
  fault?: string;
  scenario?: string | string[];
  allowProduction?: boolean;
  /** Waits this long for a target that is still starting. */
  wait?: number;
  questions?: Questions;
  /** A team's own checks, or the modules that export them. */
  checks?: (string | Check)[];
  /** A config file, for the options that are not given. */
  config?: string;
  /** The flags that came from that file, once it has been read. */
  configured?: string[];
  /** Called with notices for the user that are not results. */
  onNotice?: (line: string) => void;
  /** Lets leaked values into reports, and the text of traffic that the suite did not send into every output. */
  keepText?: boolean;
  /** The folder for reports. Without it, none are written. */
  out?: string;
  /** Keeps only this many paid runs in that folder, and as many free ones. */
  keep?: number;
}

/** The options as the command line and the config file give them. */
export interface Flags extends Omit<RunOptions, "headers"> {
  header?: string[];
  dryRun?: boolean;
  verbose?: boolean;
}

export function fromFlags({ header = [], verbose: _, ...flags }: Flags): RunOptions {
  const headers = header.map((typed): [string, string] => {
    const colon = typed.indexOf(":");
    if (colon < 1)
      throw new SetupError("A --header does not begin with a name and a colon. Write 'Name: value'.").about(
        "header",
      );
    return [typed.slice(0, colon), typed.slice(colon + 1)];
  });
  refuseRepeats(headers.map(([name]) => name));
  return { ...flags, headers: Object.fromEntries(headers) };
}

/** The options once they are checked, with their defaults. Everything after the command line takes this value. */
export interface Options extends RunOptions {
  timeout: number;
  concurrency: number;
  headers: Record<string, string>;
  scope: Scope;
}

/** The type of each option of a run that has no flag. */
export const WITHOUT_FLAGS: Record<Exclude<keyof RunOptions, OptionName>, string> = {
  fetch: "function",
  keys: "object",
  refusedQuestion: "string",
  headers: "object",
  signal: "object",
  configured: "object",
  onNotice: "function",
  onProgress: "function",
  clock: "object",
  transport: "object",
};

/** Refuses an option that a function of the library lacks, or a value of the wrong type. `own` has those without flags. */
export function vetEntry(
  entry: string,
  command: CommandName,
  options: object,
  own: Record<string, string>,
): void {
  const rows = OPTIONS.filter(({ commands, inLibrary }) => commands.includes(command) && inLibrary !== false);
  const names = [...rows.map(({ name }) => name), ...Object.keys(own)];
  for (const [name, value] of Object.entries(definedIn(options))) {
    const row = rows.find((it) => it.name === name);
    if (!names.includes(name)) {
      const isFlag = OPTIONS.some((it) => it.name === name && it.commands.includes(command));
      const hint = suggestion(name, names) || (isFlag ? " Only the command line has it." : "");
      throw new SetupError(`${entry} has no option "${name}".${hint}`);
    }
    const due = row
      ? typeDue(row, value)
      : (value === null || typeof value !== own[name]) && `a value of type ${own[name]}`;
    if (due) throw new SetupError(`${entry}'s "${name}" takes ${due}.`);
  }
  vetOptions(options);
}

/** What an option takes, if the value is something else. */
function typeDue({ name, value: named, takes, list, only }: NamedOption, value: unknown): string | false {
  if (only === "file") return (typeof value !== "object" || !value) && (list ? "a list" : "an object");
  if (!named) return typeof value !== "boolean" && "true or false";
  if (typeof takes === "object" && "min" in takes) return typeof value !== "number" && "a number";
  const isText = (it: unknown): boolean => typeof it === "string";
  // The manual shows these with one value too.
  const values = name === "scenario" || name === "spec" ? [value].flat() : value;
  if (list) return !(Array.isArray(values) && values.every(isText)) && "a list of strings";
  return !isText(value) && (takes === "path" ? "a file's path" : "a string");
}

/** Refuses a value that the table of options does not allow. */
function vetOptions(options: RunOptions): void {
  for (const { takes, name, key } of OPTIONS) {
    const value: unknown = options[name as keyof RunOptions];
    if (value === undefined || typeof takes !== "object") continue;
    const [words, number] = [[value].flat() as string[], Number(value)];
    const fits =
      "oneOf" in takes
        ? words.length > 0 && words.every((word) => takes.oneOf.includes(word))
        : number >= takes.min && number <= takes.max && (!takes.whole || Number.isInteger(value));
    if (!fits) throw new SetupError(`--${key} takes ${rangeInWords(takes)}.`).about(name);
  }
}

/** Checks the options, which may come from plain JavaScript. `defaults` stand in for those that are not given. */
export function resolveOptions(options: RunOptions, defaults: RunOptions = {}): Options {
  vetOptions(options);
  const filled = { ...DEFAULTS, ...defaults, ...definedIn(options) };
  const { profile, apis = APIS, topics, only = [], skip = [], probes, seed = randomInt(1_000_000) } = filled;
  const { tools, limitedTools, questionLimit, maxTurns, idleTimeout, keyless, timeout, concurrency } = filled;
  const selection = {
    profile,
    apis: APIS.filter((api) => apis.includes(api)),
    topics,
    only,
    skip,
    probes,
    operations: filled.operations,
    seed,
  };
  const scope = {
    ...selection,
    tools,
    limitedTools,
    questionLimit,
    maxTurns,
    idleTimeout,
    keyless,
    inProcess: options.fetch && true,
  };
  const headers = usingOptions(["header"], () => resolveHeaders(options.headers));
  return { ...options, timeout, concurrency, headers, scope };
}

/** Without the options that are set to undefined, which would hide a default or a config file's value. */
export function definedIn(options: RunOptions): RunOptions {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const OWN_HEADERS =
  /^(x-api-key|content-(type|length)|transfer-encoding|connection|keep-alive|upgrade|expect)$/;

/** Names in lower case. No message quotes a value. */
function resolveHeaders(headers: Record<string, string> = {}): Record<string, string> {
  const resolved = Object.entries(headers).map(([typed, value]) => {
    const name = typed.trim().toLowerCase();
    if (!HEADER_NAME.test(name)) throw new SetupError("A --header has no valid name. Write 'Name: value'.");
    if (OWN_HEADERS.test(name)) {
      throw new SetupError(
        `--header cannot set ${name}: the suite sets it. Keys come from ${KEY_VARIABLES.main}.`,
      );
    }
    if (!/^[ -~]+$/.test(value.trim())) {
      throw new SetupError(
        `The --header ${name} is empty, or holds a line break or a character outside ASCII.`,
      );
    }
    return [name, value.trim()];
  });
  refuseRepeats(Object.keys(headers));
  return Object.fromEntries(resolved);
}

function refuseRepeats(typed: string[]): void {
  const repeated = typed.map((it) => it.trim().toLowerCase()).find((it, at, all) => all.indexOf(it) < at);
  if (repeated === undefined) return;
  // What stands before the colon is quoted only if it is a name, since it could be part of a secret.
  const name = HEADER_NAME.test(repeated) ? repeated : "name";
  throw new SetupError(`The --header ${name} is given twice. Give it once, with all its values.`).about(
    "header",
  );
}
