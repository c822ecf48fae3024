import { randomInt } from "node:crypto";
import type { SpecOptions } from "../../lib/contract/load.ts";
import type { VerdictOptions } from "../../lib/judge/verdict.ts";
import type { Check } from "../../lib/model/check.ts";
import type { Scope } from "../../lib/model/recording.ts";
import { SetupError } from "../../lib/model/setup-error.ts";
import { APIS, KEY_VARIABLES, type Keys, PROFILES } from "../../lib/model/terms.ts";
import type { Questions, SendOptions } from "../../lib/run/probe.ts";
import type { CertificateOptions } from "../../lib/wire/connection/certificate.ts";

/** Each option is the command line's flag of the same name. Times are in seconds. */
export interface RunOptions
  extends Partial<Omit<Scope, "essential">>,
    SpecOptions,
    CertificateOptions,
    VerdictOptions,
    Partial<Omit<SendOptions, "onExchange">> {
  baseUrl?: string;
  /** By role. Without this, keys come from the VERA_API_KEY variables. */
  keys?: Keys;
  refusedQuestion?: string;
  headers?: Record<string, string>;
  deadline?: number;
  /** Stops the run early; what was learnt is still reported. */
  signal?: AbortSignal;
  /** Tests the built-in mock instead, with a fault or a scenario if one is named. */
  mock?: boolean;
  fault?: string;
  scenario?: string;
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
  /** Given what is worth telling a person, and is no result. */
  onNotice?: (line: string) => void;
  /** Lets questions and answers from traffic that the suite did not send into what is printed and written. */
  keepText?: boolean;
  /** The folder for reports. Without it, none are written. */
  out?: string;
}

/** The options as the command line and the config file name them. */
export interface Flags extends Omit<RunOptions, "apis" | "probes" | "overlays" | "headers"> {
  api?: RunOptions["apis"];
  probe?: string[];
  overlay?: string[];
  header?: string[];
  dryRun?: boolean;
}

export function fromFlags({ api, probe, overlay, header = [], ...rest }: Flags): RunOptions {
  const headers = header.map((typed) => {
    const colon = typed.indexOf(":");
    if (colon < 1) throw new SetupError("A --header has no name and colon. Write 'Name: value'.");
    return [typed.slice(0, colon), typed.slice(colon + 1)];
  });
  return { ...rest, apis: api, probes: probe, overlays: overlay, headers: Object.fromEntries(headers) };
}

/** The options once they are checked, with their defaults. Everything after the command line takes this value. */
export interface Options extends RunOptions {
  timeout: number;
  concurrency: number;
  headers: Record<string, string>;
  scope: Scope;
}

export const DEFAULTS = { timeout: 300, concurrency: 4 };
/** Seconds for one run of a client's command. */
export const CLIENT_TIMEOUT = 30;

/** The longest time that a timer can hold, in seconds. */
const LONGEST = 2_000_000;

export const RANGES = {
  seed: { min: -Number.MAX_SAFE_INTEGER, max: Number.MAX_SAFE_INTEGER, whole: true },
  questionLimit: { min: 1, max: 10_000_000, whole: true },
  maxTurns: { min: 1, max: 1000, whole: true },
  idleTimeout: { min: 0.001, max: LONGEST, whole: false },
  timeout: { min: 0.001, max: LONGEST / 5, whole: false },
  wait: { min: 0, max: LONGEST, whole: false },
  deadline: { min: 0.001, max: LONGEST, whole: false },
  concurrency: { min: 1, max: 64, whole: true },
  rate: { min: 0.01, max: 1_000_000, whole: false },
  maxAnswers: { min: 0, max: 100_000, whole: true },
  maxRequests: { min: 1, max: 1_000_000, whole: true },
};

export function flagOf(option: string): string {
  return `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** Checks the options, which may come from plain JavaScript. `defaults` stand in for those that are not given. */
export function resolveOptions(options: RunOptions, defaults: RunOptions = {}): Options {
  for (const [name, { min, max, whole }] of Object.entries(RANGES)) {
    const value = options[name as keyof typeof RANGES];
    if (value === undefined || (value >= min && value <= max && (!whole || Number.isInteger(value))))
      continue;
    throw new SetupError(`${flagOf(name)} takes a ${whole ? "whole " : ""}number from ${min} to ${max}.`);
  }
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const filled = { ...DEFAULTS, ...defaults, ...Object.fromEntries(given) } as RunOptions & typeof DEFAULTS;
  const {
    timeout,
    concurrency,
    profile = "standard",
    apis = [...APIS],
    only = [],
    skip = [],
    idleTimeout = 60,
  } = filled;
  if (!PROFILES.includes(profile)) throw new SetupError(`--profile takes ${PROFILES.join(", ")}.`);
  if (apis.length === 0 || apis.some((api) => !APIS.includes(api)))
    throw new SetupError("--api takes v2 or v3.");
  const {
    seed = randomInt(1_000_000),
    probes,
    tools,
    limitedTools,
    questionLimit,
    maxTurns,
    keyless,
  } = filled;
  const ordered = APIS.filter((api) => apis.includes(api));
  const scope = {
    profile,
    apis: ordered,
    only,
    skip,
    probes,
    seed,
    tools,
    limitedTools,
    questionLimit,
    maxTurns,
    idleTimeout,
    keyless,
  };
  return { ...options, timeout, concurrency, headers: resolveHeaders(options.headers), scope };
}

const OWN_HEADERS =
  /^(x-api-key|content-(type|length)|transfer-encoding|connection|keep-alive|upgrade|expect)$/;

/** Names in lower case. No message quotes a value. */
function resolveHeaders(headers: Record<string, string> = {}): Record<string, string> {
  const resolved = Object.entries(headers).map(([typed, value]) => {
    const name = typed.trim().toLowerCase();
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name))
      throw new SetupError("A --header has no valid name. Write 'Name: value'.");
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
  return Object.fromEntries(resolved);
}
