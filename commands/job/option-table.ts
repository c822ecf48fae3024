// The table of all options. The flags, the config file, its schema, the validation of values and the rerun line all
// come from here. To add an option: add its row, give `RunOptions` its type, and run `npm run docs`.

import { APIS, PROFILES } from "../../lib/model/api/terms.ts";
import { TOPIC_IDS } from "../../lib/model/checks/topics.ts";
import { DEFAULT_RATE } from "../../lib/run/run.ts";

export type CommandName =
  "run" | "mock" | "list" | "judge" | "proxy" | "explain" | "onboard" | "review" | "client";

export interface OptionRow {
  /** The commands that take it, as a flag and from the config file. */
  commands: CommandName[];
  help: string;
  /** The help of a command in which it means something else. */
  helpFor?: Partial<Record<CommandName, string>>;
  /** What `--help` calls its value. A switch has none. */
  value?: string;
  /** What its value is, if not any text. A path in the config file is relative to that file. */
  takes?: "path" | { min: number; max: number; whole?: true } | { oneOf: readonly string[] };
  /** It can be repeated. With `commas`, each value can also hold several. */
  list?: "repeated" | "commas";
  /** Its flag without the dashes, where that is not its name in kebab case. */
  key?: string;
  only?: "flag" | "file";
  /** The library's functions refuse it. */
  inLibrary?: false;
  /** Commands that have the flag but ignore the config file's key, which was written with a run in mind. */
  ignoredBy?: CommandName[];
  /** Commands that take the key only from a file that `--config` names. */
  needsNamedFile?: CommandName[];
  /** The config file's keys that are ignored when this flag is given. */
  setsAside?: string[];
  /** A rerun line repeats it, since it changes what is sent, or how that is judged. */
  rerun?: "sending" | "judging";
}

export const CONFIG_FILE = "vera-conform.yaml";
export const DEFAULTS = { profile: "standard", timeout: 300, concurrency: 4, idleTimeout: 60 } as const;
/** Seconds for one run of a client's command. */
export const CLIENT_TIMEOUT = 30;
export const MOCK_PORT = 4010;
/** The options that mean nothing on a real target. */
export const MOCK_OPTIONS = ["fault", "scenario", "stubs", "replay"];

/** The longest time that a timer can hold, in seconds. */
const LONGEST = 2_000_000;
const whole = (min: number, max: number) => ({ value: "n", takes: { min, max, whole: true } }) as const;
const seconds = (min = 0.001, max = LONGEST) => ({ value: "seconds", takes: { min, max } });
const FILE = { value: "file", takes: "path" } as const;
const GLOBS = { value: "glob", list: "commas" } as const;

const SENDING: CommandName[] = ["run", "onboard"];
const WITH_TARGET: CommandName[] = [...SENDING, "proxy"];
const WITH_MOCK: CommandName[] = ["run", "mock", "proxy"];
const JUDGING_SERVERS: CommandName[] = ["run", "judge", "proxy"];
const WITH_VERDICT: CommandName[] = [...JUDGING_SERVERS, "client"];
const REPORTING: CommandName[] = [...WITH_VERDICT, "onboard"];
const WITH_SPEC: CommandName[] = [...REPORTING, "explain"];
/** These keys name a server's checks, which a client test does not have. */
const ABOUT_CHECKS: Pick<OptionRow, "commands" | "needsNamedFile"> = {
  commands: WITH_VERDICT,
  needsNamedFile: ["client"],
};

const TABLE = {
  config: {
    ...FILE,
    commands: [...WITH_SPEC, "list"],
    help: `a YAML file of these options (default: ${CONFIG_FILE}, if it is there)`,
    only: "flag",
    rerun: "judging",
  },
  baseUrl: {
    value: "url",
    commands: WITH_TARGET,
    help: "the server to test (or VERA_BASE_URL); there is no default",
    setsAside: ["mock", ...MOCK_OPTIONS],
    rerun: "sending",
  },
  mock: {
    commands: ["run", "proxy"],
    help: "test the built-in mock instead",
    setsAside: "baseUrl cert certKey keyless wait tools limitedTools questionLimit maxTurns".split(" "),
    rerun: "sending",
  },
  fault: { value: "name", commands: WITH_MOCK, help: "give the mock one of its faults", rerun: "sending" },
  scenario: {
    value: "name",
    list: "commas",
    commands: WITH_MOCK,
    help: "give the mock one of its scenarios; repeatable",
    rerun: "sending",
  },
  stubs: {
    ...FILE,
    commands: ["mock", "proxy"],
    help: "a YAML or JSON list of replies for the mock to give",
  },
  replay: {
    ...FILE,
    commands: ["mock", "proxy"],
    help: "a HAR, or a folder of reports, whose answers the mock gives",
  },
  allowProduction: {
    commands: ["run"],
    help: "run even if the URL is the spec's production server",
    rerun: "sending",
  },
  wait: { ...seconds(0), commands: SENDING, help: "wait this long for a target that is still starting" },
  profile: {
    value: "name",
    takes: { oneOf: PROFILES },
    commands: ["run"],
    help: `${PROFILES.join(", ")} (default: ${DEFAULTS.profile})`,
    rerun: "sending",
  },
  apis: {
    value: "version",
    takes: { oneOf: APIS },
    list: "commas",
    key: "api",
    commands: WITH_SPEC,
    help: "v2 or v3; repeatable (default: both)",
    helpFor: { explain: "v2 or v3 (default: by the body's fields)" },
    rerun: "sending",
  },
  topics: {
    ...ABOUT_CHECKS,
    value: "id",
    takes: { oneOf: TOPIC_IDS },
    list: "commas",
    key: "topic",
    help: `run only this topic: ${TOPIC_IDS.join(", ")}; repeatable`,
    setsAside: ["require"],
  },
  only: {
    ...GLOBS,
    ...ABOUT_CHECKS,
    help: "run only the checks that match; repeatable",
    setsAside: ["topics", "skip", "require"],
  },
  skip: {
    ...GLOBS,
    ...ABOUT_CHECKS,
    commands: REPORTING,
    help: "leave out the checks that match; repeatable",
  },
  operations: {
    value: "id",
    list: "repeated",
    key: "operation",
    commands: ["run"],
    help: "also test this operation of the spec, which is not a GET and so counts as paid; repeatable",
    rerun: "sending",
  },
  probes: {
    value: "id",
    list: "commas",
    key: "probe",
    commands: ["run"],
    help: "send only this probe, or ID:N for its Nth step, as a report's rerun line asks; repeatable",
  },
  seed: {
    ...whole(-Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
    commands: SENDING,
    help: "the same seed sends the same requests (default: random)",
    rerun: "sending",
  },
  lastFailed: {
    commands: ["run"],
    help: "send again what failed in the latest run in --out, with that run's options",
    only: "flag",
    setsAside: ["topics", "only", "skip", "probes", "require"],
  },
  bail: { commands: ["run"], help: "send nothing new after the first failure" },
  dryRun: { commands: SENDING, help: "print the plan and its cost, and send nothing", inLibrary: false },
  tools: {
    value: "list",
    list: "commas",
    commands: [...JUDGING_SERVERS, "onboard"],
    help: "the tools that the main key should have, separated by commas",
    rerun: "judging",
  },
  limitedTools: {
    value: "list",
    list: "commas",
    commands: JUDGING_SERVERS,
    help: "the tools that VERA_API_KEY_NO_TOOLS should have",
    rerun: "judging",
  },
  header: {
    value: "header",
    list: "repeated",
    commands: WITH_TARGET,
    help: "'Name: value' to add to every request; repeatable, and masked",
    inLibrary: false,
  },
  cert: { ...FILE, commands: WITH_TARGET, help: "a client certificate, as PEM", rerun: "sending" },
  certKey: {
    ...FILE,
    commands: WITH_TARGET,
    help: "the certificate's private key, as PEM; a passphrase comes from VERA_CERT_PASSPHRASE",
    rerun: "sending",
  },
  keyless: {
    commands: WITH_TARGET,
    help: "a gateway adds the key: send none, and skip the checks on keys",
    rerun: "sending",
  },
  questionLimit: {
    ...whole(1, 10_000_000),
    commands: JUDGING_SERVERS,
    help: "the longest question that v3 accepts, in characters",
    rerun: "judging",
  },
  maxTurns: {
    ...whole(1, 1000),
    commands: JUDGING_SERVERS,
    help: "the most turns that a v3 thread holds",
    rerun: "judging",
  },
  idleTimeout: {
    ...seconds(),
    commands: JUDGING_SERVERS,
    help: `how long a stream can be silent before your proxies cut it (default: ${DEFAULTS.idleTimeout})`,
    rerun: "judging",
  },
  spec: {
    ...FILE,
    list: "repeated",
    commands: [...WITH_SPEC, "mock"],
    help: "a newer copy of Vera's OpenAPI document: JSON, YAML or a Markdown page; repeatable",
    rerun: "judging",
  },
  overlays: {
    ...FILE,
    list: "repeated",
    key: "overlay",
    commands: [...WITH_SPEC, "mock"],
    help: "an OpenAPI Overlay to apply after the built-in one; repeatable",
    rerun: "judging",
  },
  timeout: {
    ...seconds(0.001, LONGEST / 5),
    commands: [...SENDING, "client"],
    needsNamedFile: ["client"],
    help: `the time limit for one request and its whole response (default: ${DEFAULTS.timeout})`,
    helpFor: { client: `the time limit for one run of the client's command (default: ${CLIENT_TIMEOUT})` },
    rerun: "sending",
  },
  deadline: {
    ...seconds(),
    commands: [...WITH_TARGET, "client"],
    ignoredBy: ["proxy"],
    help: "stop after this long, and still write the reports",
    helpFor: { proxy: "stop after this long (default: only on a signal)" },
  },
  concurrency: {
    ...whole(1, 64),
    commands: [...SENDING, "client"],
    help: `how many conversations to hold at once (default: ${DEFAULTS.concurrency})`,
    helpFor: { client: `how many copies of the client to run at once (default: ${DEFAULTS.concurrency})` },
    rerun: "sending",
  },
  rate: {
    value: "per-minute",
    takes: { min: 0.01, max: 1_000_000 },
    commands: SENDING,
    help: `the most requests a minute (default: ${DEFAULT_RATE}; no limit on loopback)`,
    rerun: "sending",
  },
  maxAnswers: {
    ...whole(0, 100_000),
    commands: SENDING,
    help: "the cap on paid answers (default: the profile's)",
    helpFor: { onboard: "a lower cap on paid answers" },
  },
  maxRequests: {
    ...whole(1, 1_000_000),
    commands: SENDING,
    help: "the cap on requests (default: the profile's)",
    helpFor: { onboard: "a lower cap on requests" },
  },
  out: {
    value: "dir",
    takes: "path",
    commands: REPORTING,
    help: "the folder for reports (default: reports)",
  },
  verbose: {
    commands: REPORTING,
    help: "also print every finding, what was not tested and why, timing, coverage and the run's details",
    inLibrary: false,
  },
  keep: {
    ...whole(1, 1_000_000),
    commands: REPORTING,
    help: "keep only the newest n paid runs in --out, and the newest n free ones",
  },
  keepText: {
    commands: REPORTING,
    help: "show the values that reports withhold, and the text of traffic; keys stay masked",
  },
  baseline: { ...FILE, ...ABOUT_CHECKS, help: "a YAML file of known failures" },
  updateBaseline: {
    ...ABOUT_CHECKS,
    help: "add this run's failures to the baseline, and drop what now passes",
  },
  previous: {
    ...ABOUT_CHECKS,
    value: "path",
    takes: "path",
    ignoredBy: ["proxy"],
    help: "a report.json, or a folder of reports, to compare with (default: the last run in --out)",
  },
  name: {
    value: "name",
    commands: WITH_VERDICT,
    help: "a name for the target, so that its history follows it to another URL",
    rerun: "judging",
  },
  require: {
    ...GLOBS,
    ...ABOUT_CHECKS,
    ignoredBy: ["proxy"],
    help: "checks that must be tried in all their cases, or the run is inconclusive; repeatable",
  },
  strict: { commands: WITH_VERDICT, help: "make warnings and stale baseline entries fail", rerun: "judging" },
  port: {
    ...whole(0, 65_535),
    commands: ["mock", "proxy"],
    help: "the port to listen on (default: any free one)",
    helpFor: { mock: `the port to listen on, or 0 for any free one (default: ${MOCK_PORT})` },
  },
  host: { value: "host", commands: ["mock", "proxy"], help: "the address to listen on (default: 127.0.0.1)" },
  answerMs: {
    value: "n",
    takes: { min: 0, max: LONGEST },
    commands: ["mock", "proxy"],
    help: "the milliseconds that an answer of the mock takes (default: 300, or as recorded)",
  },
  firstTextMs: {
    value: "n",
    takes: { min: 0, max: LONGEST },
    commands: ["mock", "proxy"],
    help: "the milliseconds before an answer's first text",
  },
  partner: { value: "name", commands: ["onboard"], help: "your organisation's name, for the checklist" },
  clientReport: {
    ...FILE,
    list: "repeated",
    commands: ["onboard"],
    help: "the report.json of client or proxy, to put on the checklist; repeatable, and a failure in any counts",
  },
  json: { commands: ["list", "review"], help: "print JSON", only: "flag" },
  questions: {
    commands: SENDING,
    help: "your own questions, under each tool's id or under none, in place of the built-in ones",
    only: "file",
  },
  checks: {
    ...FILE,
    list: "repeated",
    commands: [...JUDGING_SERVERS, "onboard", "list"],
    help: "modules that export your own checks",
    only: "file",
  },
} satisfies Record<string, OptionRow>;

export type OptionName = keyof typeof TABLE;

export interface NamedOption extends OptionRow {
  name: OptionName;
  /** As the config file spells it. The flag has two dashes in front. */
  key: string;
}

export const OPTIONS = Object.entries<OptionRow>(TABLE).map(
  ([name, row]): NamedOption => ({
    ...row,
    name: name as OptionName,
    key: row.key ?? name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`),
  }),
);

/** The words or numbers that an option takes, to follow "takes". */
export function rangeInWords(takes: Exclude<OptionRow["takes"], "path" | undefined>): string {
  if ("oneOf" in takes) return `one of ${takes.oneOf.join(", ")}`;
  return `a ${takes.whole ? "whole " : ""}number from ${takes.min} to ${takes.max}`;
}

/** Commas or spaces, since PowerShell turns an unquoted `a,b` into `a b`. */
export function splitList(typed: string): string[] {
  return typed.split(/[\s,]+/).filter(Boolean);
}
