import type { Exchange } from "./exchange.ts";
import type { Report } from "./report.ts";
import type { Scope } from "./scope.ts";

/** All that judging needs to know of a run. exchanges.har stores it. */
export interface Recording {
  /** The command that made it. */
  command: Report["command"];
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
