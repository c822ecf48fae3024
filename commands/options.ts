import { randomInt } from "node:crypto";
import type { SpecOptions } from "../lib/contract/load.ts";
import type { Progress } from "../lib/model/report.ts";
import { SetupError } from "../lib/model/setup-error.ts";
import {
  APIS,
  type Api,
  KEY_VARIABLES,
  type KeyRole,
  type Keys,
  PROFILES,
  type Profile,
  REFUSED_QUESTION_VARIABLE,
} from "../lib/model/terms.ts";

/** What to test. It is stored with a recording, so that judging it again gives the same results. */
export interface Scope {
  profile: Profile;
  apis: Api[];
  only: string[];
  skip: string[];
  seed: number;
  /** The tools that the main key should have. */
  tools?: string[];
  questionLimit?: number;
  maxTurns?: number;
  /** Seconds of silence after which a proxy on the way would cut a stream. */
  idleTimeout: number;
  /** Checks whose warnings fail, because a partner cannot go live without them. */
  essential?: string[];
}

/** How results become a verdict. */
export interface VerdictOptions {
  /** Warnings fail. */
  strict?: boolean;
  /** Checks that must be exercised, or the run is inconclusive. */
  require?: string[];
  /** A YAML file of known failures. */
  baseline?: string;
  updateBaseline?: boolean;
  /** An earlier report.json to compare with. */
  previous?: string;
}

/** How to send. Times are in seconds. */
export interface SendOptions {
  /** By role. Without this, keys come from the VERA_API_KEY variables. */
  keys?: Keys;
  refusedQuestion?: string;
  headers?: Record<string, string>;
  timeout?: number;
  deadline?: number;
  concurrency?: number;
  /** Requests a minute. */
  rate?: number;
  maxAnswers?: number;
  maxRequests?: number;
  /** Stops the run early; what was learnt is still reported. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** Each option is the command line's flag of the same name. */
export interface RunOptions
  extends Partial<Omit<Scope, "essential">>,
    SpecOptions,
    VerdictOptions,
    SendOptions {
  baseUrl?: string;
  /** Tests the built-in mock instead, with a fault or a scenario if one is named. */
  mock?: boolean;
  fault?: string;
  scenario?: string;
  allowProduction?: boolean;
  /** The folder for reports. Without it, none are written. */
  out?: string;
}

/** The longest time that a timer can hold, in seconds. */
const LONGEST = 2_000_000;

const RANGES = {
  seed: { min: -Number.MAX_SAFE_INTEGER, max: Number.MAX_SAFE_INTEGER, whole: true },
  questionLimit: { min: 1, max: 10_000_000, whole: true },
  maxTurns: { min: 1, max: 1000, whole: true },
  idleTimeout: { min: 0.001, max: LONGEST, whole: false },
  timeout: { min: 0.001, max: LONGEST / 5, whole: false },
  deadline: { min: 0.001, max: LONGEST, whole: false },
  concurrency: { min: 1, max: 64, whole: true },
  rate: { min: 0.01, max: 1_000_000, whole: false },
  maxAnswers: { min: 0, max: 100_000, whole: true },
  maxRequests: { min: 1, max: 1_000_000, whole: true },
};

export function flagOf(option: string): string {
  return `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** Checks the options, which may come from plain JavaScript, and fills in the scope's defaults. */
export function resolveScope(options: RunOptions): Scope {
  for (const [name, { min, max, whole }] of Object.entries(RANGES)) {
    const value = options[name as keyof typeof RANGES];
    if (value === undefined || (value >= min && value <= max && (!whole || Number.isInteger(value))))
      continue;
    throw new SetupError(`${flagOf(name)} takes a ${whole ? "whole " : ""}number from ${min} to ${max}.`);
  }
  const { profile = "standard", apis = [...APIS], only = [], skip = [], idleTimeout = 60 } = options;
  if (!PROFILES.includes(profile)) throw new SetupError(`--profile takes ${PROFILES.join(", ")}.`);
  if (apis.length === 0 || apis.some((api) => !APIS.includes(api)))
    throw new SetupError("--api takes v2 or v3.");
  const { seed = randomInt(1_000_000), tools, questionLimit, maxTurns } = options;
  const ordered = APIS.filter((api) => apis.includes(api));
  return { profile, apis: ordered, only, skip, seed, tools, questionLimit, maxTurns, idleTimeout };
}

/** What unlocks probes: the keys by role, and a question that the target declines. */
export type Credentials = Keys & { refusedQuestion?: string };
export type Need = keyof Credentials;

export const VARIABLES: Record<Need, string> = {
  ...KEY_VARIABLES,
  refusedQuestion: REFUSED_QUESTION_VARIABLE,
};

/** Keys given as an option replace the environment whole, so that a test never picks up a real one. */
export function resolveCredentials({ keys, refusedQuestion }: SendOptions): Credentials {
  const credentials: Credentials = {};
  for (const [role, variable] of Object.entries(KEY_VARIABLES) as [KeyRole, string][]) {
    const key = (keys ? keys[role] : process.env[variable])?.trim();
    if (!key) continue;
    if (!/^[ -~]+$/.test(key)) {
      throw new SetupError(
        `${variable} holds a line break or a character outside ASCII. Copy the key again.`,
      );
    }
    if (role !== "main" && key === credentials.main) {
      throw new SetupError(
        `${variable} is the same key as ${KEY_VARIABLES.main}. Give it its own, or unset it.`,
      );
    }
    credentials[role] = key;
  }
  const question = (refusedQuestion ?? (keys ? "" : process.env[REFUSED_QUESTION_VARIABLE]))?.trim();
  return question ? { ...credentials, refusedQuestion: question } : credentials;
}

const OWN_HEADERS =
  /^(x-api-key|content-(type|length)|transfer-encoding|connection|keep-alive|upgrade|expect)$/;

/** Names in lower case. No message quotes a value. */
export function resolveHeaders(headers: Record<string, string> = {}): Record<string, string> {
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
