import type { Exchange } from "./exchange.ts";
import type { Report } from "./report.ts";
import type { Api, Profile } from "./terms.ts";

/** What to test. It is stored with a recording, so that judging it again gives the same results. */
export interface Scope {
  profile: Profile;
  apis: Api[];
  only: string[];
  skip: string[];
  /** Probes to send besides those that the checks name. */
  probes?: string[];
  seed: number;
  /** The tools that the main key should have. */
  tools?: string[];
  /** Those that the key with fewer tools should have. */
  limitedTools?: string[];
  questionLimit?: number;
  maxTurns?: number;
  /** Seconds of silence after which a proxy on the way would cut a stream. */
  idleTimeout: number;
  /** A gateway adds the key, so none is sent. */
  keyless?: boolean;
  /** Checks whose warnings fail, because a partner cannot go live without them. */
  essential?: string[];
}

/** All that judging needs to know of a run. exchanges.har stores it. */
export interface Recording {
  /** The command that made it. */
  command: Report["command"];
  traffic?: Report["traffic"];
  runId: string;
  startedAt: string;
  durationMs: number;
  target: string;
  scope: Scope;
  /** The arguments that point a rerun at the same target. */
  targetArguments: string[];
  /** The names given with `--header`. */
  headerNames: string[];
  /** The checks that were tried, and why each other selected one was not. */
  tried: string[];
  skipped: Record<string, string>;
  blockers: Report["blockers"];
  exchanges: Exchange[];
}
