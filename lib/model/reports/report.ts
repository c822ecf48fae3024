import type { Api, IsoTime, Lane, Profile } from "../api/terms.ts";
import type { Side, TopicId } from "../checks/topics.ts";
import type { Unseen } from "../checks/unseen.ts";
import type { Carried } from "../runs/carried.ts";
import { type Finding, IMPACTS, type Impact, type TargetHistory } from "./finding.ts";
import type { Shape } from "./shape.ts";
import type { Use } from "./use.ts";

/** The format of report.json. spec/report.schema.json is generated from `Report`. */
export const REPORT_VERSION = 2;

export type Level = "MUST" | "SHOULD";
export type Status = "pass" | "fail" | "warn" | "skip" | "inconclusive";
export type Verdict = "conformant" | "non-conformant" | "inconclusive";

export interface Result {
  id: string;
  topic: TopicId;
  side: Side;
  level: Level;
  impact: Impact;
  /** Its breaches can be slips, so `breaches` out of `seen` answers is reported as a rate. */
  slip?: boolean;
  /** Its breaches come by chance, so its history is kept as a rate, like that of a slip. */
  byRate?: boolean;
  statement: string;
  /** Where Vera's documents say so. */
  source: string;
  status: Status;
  /** What held, or the first finding, or why nothing was seen and what would let it be. */
  message: string;
  /** On `skip` and `inconclusive`: the value that `message` puts in words. */
  why?: Unseen;
  /** The cases of its statement that this run did not try. */
  untried?: { case: string; why: Unseen }[];
  /** How many things the check judged, and how many of them breached it. */
  seen: number;
  breaches: number;
  /** On a pass: an exchange on which it held. */
  example?: number;
  /** Failures first. */
  findings: Finding[];
  /** What the check threw, if it did. It is then inconclusive. */
  error?: string;
  /** Set on a `fail` whose every failing finding the baseline excuses. */
  excused?: boolean;
  /** A command that runs this check alone; on `fail` and `warn`. */
  rerun?: string;
  /** What that command and `--last-failed` send: values for `--probe`, and how many answers they cost in this run. */
  resend?: { probes: string[]; answers: number };
  /** Its status in each of `Report.earlierRuns`. */
  history?: Status[];
  /** With `slip` or `byRate`: its counts in each of those runs. */
  slipHistory?: { seen: number; breaches: number }[];
  /** Its status in the `--previous` report, when that is of another target. */
  elsewhere?: Status;
}

export function isExercised({ status }: Pick<Result, "status">): boolean {
  return status !== "skip" && status !== "inconclusive";
}

/** Whether a check failed, and the baseline does not excuse it. */
export function isFailure({ status, excused }: Result): boolean {
  return status === "fail" && !excused;
}

/** Whether a check warned of something serious that did not come by chance. */
export function hasMajorWarning({ findings, slip, byRate }: Result): boolean {
  const isMajor = ({ impact, mistake }: Finding): boolean => impact !== "minor" && mistake !== "transient";
  return !slip && !byRate && findings.some((it) => it.status === "warn" && isMajor(it));
}

/** How one topic fared. It is `untested` if none of its checks saw anything. An excused failure counts as a warning. */
export interface TopicResult {
  id: TopicId;
  title: string;
  status: "pass" | "warn" | "fail" | "untested";
  /** Its checks, each counted once. */
  counts: { passed: number; failed: number; warned: number; excused: number; untested: number };
}

const KINDS = {
  pass: "passed",
  fail: "failed",
  warn: "warned",
  skip: "untested",
  inconclusive: "untested",
} as const;

export function countsOf(results: Result[]): TopicResult["counts"] {
  const counts = { passed: 0, failed: 0, warned: 0, excused: 0, untested: 0 };
  for (const { status, excused } of results) counts[excused ? "excused" : KINDS[status]]++;
  return counts;
}

/** How many checks saw nothing because of this one's failure. */
function heldUpBy({ id }: Result, results: Result[]): number {
  return results.filter(({ why }) => why?.unseen === "held-up" && why.check === id).length;
}

const MANY = 5;

/**
 * Failures, warnings, excused failures, then the rest as they were. Within each, one that holds up many other
 * checks leads, and then the worst impact.
 */
export function worstFirst(results: Result[]): Result[] {
  const rank = (result: Result): number => {
    const { status, excused, impact } = result;
    const group = ["fail", "warn", "excused"].indexOf(excused ? "excused" : status);
    const place = heldUpBy(result, results) >= MANY ? 0 : 1 + IMPACTS.indexOf(impact);
    return group < 0 ? Number.MAX_SAFE_INTEGER : group * (IMPACTS.length + 1) + place;
  };
  return results.toSorted((a, b) => rank(a) - rank(b));
}

export interface FrameView {
  /** From 1. */
  number: number;
  /** Since the request was sent. Absent when a recording has no times. */
  atMs?: number;
  type: string;
  /** Shortened when long. */
  data: string;
  /** The frames of the same type that follow it, and are left out. */
  repeats?: { count: number; untilMs?: number };
}

/** An exchange that a finding or a pass points to, cut down for reading. exchanges.har has all of it. */
export interface ExchangeView {
  id: number;
  /** What the request was meant to try. */
  label: string;
  /** Absent, like `request`, for a stream judged from a saved body. */
  startedAt?: IsoTime;
  requestId?: string;
  threadId?: string;
  request?: { method: string; url: string; headers: Record<string, string>; body?: string };
  /** `body` is an excerpt, and absent when the body is given as frames. */
  response?: { status: number; headers: Record<string, string>; body?: string };
  /** The answer's text, with a stream's deltas joined. Absent from blanked traffic. */
  text?: string;
  /** How it ended, in words. */
  ending: string;
  /** A long stream keeps only its first and last frames, and those around a bad one. Their numbers show the gaps. */
  frames?: FrameView[];
  /** The first line of a stream that belongs to no frame, and the number that the next frame has. */
  stray?: { beforeFrame: number; text: string };
  /** From the request to the end. */
  durationMs?: number;
  /** A POSIX shell command that sends the same request. */
  curl?: string;
}

/** Times of one streamed answer, in milliseconds since its request was sent. */
export interface StreamTiming {
  exchange: number;
  api: Api;
  label: string;
  requestId?: string;
  frames: number;
  firstFrameMs?: number;
  firstTextMs?: number;
  longestGapMs: number;
  totalMs: number;
}

export interface Spread {
  medianMs: number;
  worstMs: number;
}

/** How long the whole answers of one API and lane took. In the JSON lane, the first text comes with the end. */
export interface LaneTiming {
  api: Api;
  lane: Lane;
  answers: number;
  /** Absent when no answer had text. */
  firstText?: Spread;
  end: Spread;
}

/** A baseline entry that needs a person's attention. */
export interface BaselineNote {
  check: string;
  /** An entry that `now-passes` must be removed, and the command exits 2 until it is. */
  kind: "expired" | "now-passes" | "unmatched";
  message: string;
}

/** Check ids, compared with the `--previous` report, the worst first. */
export interface Changes {
  previousRunId: string;
  previousStartedAt?: IsoTime;
  /** The previous report's target, when it is not this one's. The two then share no history. */
  otherTarget?: string;
  previousTiming?: LaneTiming[];
  /** Checks with a finding that is new, or has returned. */
  newlyBroken: string[];
  stillBroken: string[];
  /** Checks whose findings are all fixed. */
  newlyFixed: string[];
  noLongerExercised: string[];
  /** The ids of the findings that were there when last tried, and that this run showed to be gone. */
  fixedFindings: string[];
}

/** Requests that the suite did not send. Both sides of them are judged. */
export interface Traffic {
  /** Where they were seen: by the proxy, in another program's file, or by the mocks of a client test. */
  source: "proxy" | "file" | "client";
  /** Questions, answers and other private values were replaced by their lengths, after judging. */
  blanked: boolean;
  /** Exchanges that were judged and counted, but not stored. */
  omitted?: number;
  /** The scenarios of the mock behind the proxy. */
  scenarios?: string[];
}

/** What became of a request that wanted an answer. Only `answered` is an answer with content, read to its end. */
export type Fate =
  | ("answered" | "declined" | "empty" | "failed" | "throttled" | "gateway" | "unfinished" | "unread")
  | ("key-refused" | "forbidden" | "rejected" | "invalid" | "busy" | "expected");

/** How many questions met each fate. An API that was asked nothing is absent. */
export type Fates = Partial<Record<Api, Partial<Record<Fate, number>>>>;

/** One thing that the spec has. */
export interface CoverageRow {
  /** "POST /api/chat/v3". */
  operation: string;
  kind:
    | "operation"
    | "request field"
    | "request value"
    | "status"
    | "error code"
    | "response field"
    | "frame";
  name: string;
  /** What exercised it: a real answer, only a request that got none, or nothing. */
  seen: "answer" | "free" | "nothing";
  /** An id in `Report.exchanges`. */
  exchange?: number;
  /** How it differs from the built-in spec. */
  change?: "added" | "changed" | "removed";
}

/** The outcome of one run of vera-conform. Later releases may add fields. */
export interface Report {
  schemaVersion: typeof REPORT_VERSION;
  /** The command that made it. */
  command: "run" | "judge" | "onboard" | "client" | "proxy";
  traffic?: Traffic;
  /** What a tested client says that it uses, or what the callers in traffic asked for. */
  use?: Use;
  /** The client that was tested is an example from the manual. */
  example?: boolean;
  suiteVersion: string;
  runId: string;
  startedAt: IsoTime;
  durationMs: number;
  /** The base URL, the recording's file name or the client's command. */
  target: string;
  /** From `--name`. Runs with one name share a history, whatever their URLs. */
  name?: string;
  /** The target was the built-in mock. */
  mock?: boolean;
  /** The target was a `fetch` function. */
  inProcess?: boolean;
  /** For `--last-failed`: the run's options that a rerun repeats, and the names given with `--header`. */
  rerunOptions?: Record<string, string | number | boolean | string[]>;
  headerNames?: string[];
  /** The config file that was read. */
  config?: string;
  seed: number;
  verdict: Verdict;
  /** The reasons, other than failures, why the verdict cannot be conformant. */
  blockers: string[];
  /** The run did not reach its end, so the first blockers say why. */
  cutShort?: boolean;
  /** The critical checks of the APIs in scope that were not tried, or not in all their cases. */
  criticalUntried?: string[];
  /** Absent where only a client is judged. */
  questions?: Fates;
  scope: {
    profile?: Profile;
    apis: Api[];
    topics?: TopicId[];
    only: string[];
    skip: string[];
    strict: boolean;
  };
  spec: {
    file: string;
    version: string;
    overlays: string[];
    unusedActions: string[];
    /** The hash of the document's text, and of each overlay's. */
    sha256?: string;
    overlaySha256?: string[];
  };
  /**
   * Requests sent, those among them that may have reached the model, and those that were sent again. `tokens` estimates
   * the input tokens in the questions and contexts of the paid ones.
   */
  usage: { requests: number; answers: number; retried?: number; tokens?: number };
  /** For a run: each operation, field and status of the spec, and what exercised it. */
  specCoverage?: CoverageRow[];
  /** What was on the wire, in this run and the earlier ones on its target. Drift is judged against it. */
  shape?: Shape;
  /** Each topic that has a check in this command, always in the same order. */
  topics: TopicResult[];
  /** Breaches come first, the worst at the top. */
  results: Result[];
  exchanges: ExchangeView[];
  streams: StreamTiming[];
  timing?: LaneTiming[];
  /** The runs on this target that each result's `history` covers, oldest first. */
  earlierRuns?: { runId: string; startedAt: IsoTime }[];
  /** For `onboard`: the crossed items of its checklist. They decide its verdict, even where no check fails. */
  crossed?: string[];
  /** For `onboard`: its checklist's status in words, and the items that are not ticked, the worst first. */
  checklist?: { verdict: string; left: { id: string; title: string; crossed: boolean; waitsOn: string }[] };
  /** What the next run on this target uses to plan. */
  carried?: Carried;
  baseline?: { file: string; notes: BaselineNote[] };
  /** What this run and the earlier ones on its target saw. Labels come from it, and the exit status never does. */
  history?: TargetHistory;
  changes?: Changes;
}

/** How far a run has come. */
export interface Progress {
  probesDone: number;
  probes: number;
  requests: number;
  answers: number;
  /** The probe that just ended, or a wait that just began. */
  event?: string;
}
