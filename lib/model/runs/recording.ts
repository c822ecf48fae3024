import type { Integer } from "../../basics/json.ts";
import type { Api, IsoTime, Need, Profile } from "../api/terms.ts";
import type { TopicId } from "../checks/topics.ts";
import type { Unseen } from "../checks/unseen.ts";
import type { Report } from "../reports/report.ts";
import type { Carried } from "./carried.ts";
import type { Exchange } from "./exchange.ts";

/** What to test. It is stored with a recording, so that judging it again gives the same results. */
export interface Scope {
  profile: Profile;
  apis: Api[];
  /** All topics, if it is absent or empty. */
  topics?: TopicId[];
  only: string[];
  skip: string[];
  /** The only probes to send, each as `ID` or `ID:PLACE`. */
  probes?: string[];
  /** The operations that may be sent though they are not GETs. */
  operations?: string[];
  seed: Integer;
  /** The tools that the main key should have. */
  tools?: string[];
  /** Those that the key with fewer tools should have. */
  limitedTools?: string[];
  /** @minimum 1 */
  questionLimit?: Integer;
  maxTurns?: Integer;
  /** Seconds of silence after which a proxy on the way would cut a stream. */
  idleTimeout: number;
  /** A gateway adds the key, so none is sent. */
  keyless?: boolean;
  /** The target is a `fetch` function. */
  inProcess?: boolean;
  /** Checks whose warnings fail, because a partner cannot go live without them. */
  essential?: string[];
  /** What earlier runs on this target handed on. */
  carried?: Carried;
}

/** All that judging needs to know of a run. exchanges.har stores it. */
export interface Recording {
  /** The command that made it. */
  command: Report["command"];
  traffic?: Report["traffic"];
  use?: Report["use"];
  example?: boolean;
  runId: string;
  startedAt: IsoTime;
  durationMs: number;
  target: string;
  /** From `--name`, when it is judged. It is not stored. */
  name?: string;
  /** The target was the built-in mock. */
  mock?: boolean;
  scope: Scope;
  /** The arguments that point a rerun at the same target. */
  targetArguments: string[];
  /** The names given with `--header`. */
  headerNames: string[];
  /** The checks that were tried, and why each other selected one was not. */
  tried: string[];
  skipped: Record<string, Unseen>;
  /** The keys that the run did not have, and the refused question if it had none. */
  missing?: Need[];
  /** The probes that are sent only when the budget has spare answers. They differ from run to run. */
  optionalProbes?: string[];
  /** The probes that left requests unsent, each with the exchange that the server answered though it should have been free. */
  withheld?: Record<string, Integer>;
  /** Why the run was cut short. */
  blockers: string[];
  /** For traffic, of which only some exchanges are stored: the counts over all of them. */
  counts?: Required<Pick<Report, "usage" | "questions">>;
  exchanges: Exchange[];
}
