// A finding, and what is remembered of it from run to run.

import type { IsoTime, Lane } from "../api/terms.ts";
import type { FaultMark } from "../checks/mark.ts";

/** How bad a breach is, worst first. A level says only how sure the documents are. */
export const IMPACTS = ["critical", "major", "minor"] as const;
export type Impact = (typeof IMPACTS)[number];

export const TURNS = ["first", "follow-up"] as const;
export type Turn = (typeof TURNS)[number];

/** The kind of request in which something was seen. */
export interface Situation {
  /** The request's label. */
  case: string;
  /** The tools that it was about: `none` for an answer with no tool, and `stop` for a refusal. */
  tools: string[];
  lane?: Lane;
  turn?: Turn;
}

/** The situations in which a finding shows. A part that is left out matches any. */
export interface Conditions {
  tools?: string[];
  lanes?: Lane[];
  turn?: Turn;
  /** The label of a request that shows it, where not all of those do. Only that request can show it gone. */
  case?: string;
}

/** One request of a conversation. Times are milliseconds since the conversation began, so overlaps show. */
export interface StepView {
  exchange: number;
  label: string;
  status?: number;
  startMs: number;
  endMs: number;
}

export interface ExcerptLine {
  before?: string;
  text: string;
  after?: string;
  /** The fault is in `text`. */
  marked?: boolean;
  /** The suite's own words about `text`, such as where a case reference came from. */
  note?: string;
}

/** The few lines of an exchange around a fault. */
export interface Excerpt {
  /** `stray` is a line of a stream that belongs to no frame. */
  part: "request" | "head" | "body" | "frame" | "stray" | "answer" | "ending";
  lines: ExcerptLine[];
}

/** One exchange that shows a finding. */
export interface BreachView extends Situation {
  /** An id in `Report.exchanges`. */
  exchange: number;
  message: string;
  /** Its share of the finding's count. In long traffic, that includes exchanges like it that were not stored. */
  count: number;
}

/** One mistake of one check, wherever it was seen. Its example is its worst breach, and the smallest among equals. */
export interface Finding {
  /** The check's id, the mistake and any path, joined by colons. It is the same under any seed or profile. */
  id: string;
  mistake: string;
  /** The field or header that is wrong. `*` stands for a position in a list, and for a name that may be data. */
  path?: string;
  status: "fail" | "warn";
  impact: Impact;
  /** The example, in one line: "medcalc, streamed, frame 4: /output/inputs/0/unit is not documented". */
  message: string;
  /** How many subjects have it, of how many that share their traits. */
  count: number;
  of: number;
  /** The same in words: "5 of 5 payloads in streamed mode, and none of the other 4". */
  pattern: string;
  conditions: Conditions;
  /** Only some of the requests that could show it did. */
  intermittent?: boolean;
  /** Every exchange that is counted, with the example first. */
  breaches: BreachView[];
  /** The example: an id in `Report.exchanges`, and the number of the bad frame. */
  exchange?: number;
  frame?: number;
  /** Where the fault can be seen in the example, if the check can say. */
  mark?: FaultMark;
  /** The end of what a tested client printed on standard error, when it failed. */
  stderr?: string;
  /** What was expected and what came, in a few words each. Without `expected`, the check's statement says it. */
  expected?: string;
  got?: string;
  /** The requests of the example's thread, up to it. */
  steps?: StepView[];
  excerpt?: Excerpt;
  /** The reason in the baseline entry that excuses it. */
  excusedBy?: string;
  /** What the earlier runs on this target say of it. A slip or a transient error that only warns has none. */
  trend?: Trend;
}

/** What was wrong, and how often. */
export function sentencesOf({ message, pattern }: Finding): string {
  return `${message.replace(/(?<![.?])$/, ".")} Seen in ${pattern}.`;
}

export interface Trend {
  label: "new" | "ongoing" | "returned";
  /** The start time of the first run in the unbroken series that ends with this one. */
  since: IsoTime;
  /** How many runs had it, of those that tried it since it first showed. Both include this run. */
  seen: number;
  tried: number;
  /** On a new finding: no earlier run tried it, so it may be old. */
  firstTry?: boolean;
}

/** One finding, over the runs on a target. */
export interface FindingHistory {
  /** Reports of version 1 had no ids, so there this is the check's id, and stands for any of its findings. */
  id: string;
  check: string;
  path?: string;
  /** A run has tried the finding if it met one of these. */
  conditions: Conditions[];
  /** The runs that tried it since it first showed, oldest first. Any other run did not try it. */
  runs: { startedAt: IsoTime; seen: boolean }[];
}

export interface TargetHistory {
  findings: FindingHistory[];
  /** The kinds of request that the runs have sent, by which a new finding is known to have been tried before. */
  requests?: Situation[];
}
