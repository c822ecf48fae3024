import { memoize } from "../../basics/memoize.ts";
import type { CheckId, Glob, ProbeId } from "../api/ids.ts";
import type { Api, Lane, Need, Profile } from "../api/terms.ts";
import type { Impact } from "../reports/finding.ts";
import type { Level } from "../reports/report.ts";
import type { Exchange } from "../runs/exchange.ts";
import type { Breach, Outcome } from "./outcome.ts";
import { breachesIn, isSoft } from "./outcome.ts";
import { asFarAsProved } from "./premises.ts";
import type { Side, TopicId } from "./topics.ts";
import type { Unseen } from "./unseen.ts";

/** The exchanges of one API, in the order they were sent. */
export type Evidence = readonly Exchange[];

/** Something that a check judges: a response, an answer, a frame, a payload. */
export interface Subject {
  exchange: Exchange;
  lane?: Lane;
  tool?: string;
  frame?: number;
  /** What tells it from the check's other subjects, such as a status or the field that was wrong. */
  variant?: string;
}

export interface Observation {
  subject: Subject;
  breaches: Breach[];
  unseen?: Unseen;
  /** The names of the check's cases that this subject is an example of. */
  cases?: string[];
  /** How many similar observations it stands for, in traffic that is too long to keep whole. One by default. */
  times?: number;
}

/** Picks the things that a check judges out of the evidence, once for all the checks that share it. */
export class Subjects<T extends Subject> {
  /** What they are called, in the singular: "payload". */
  readonly noun: string;
  /** The reason that a check gives when there are none. */
  readonly none: string;
  readonly in: (evidence: Evidence) => T[];

  constructor(noun: string, none: string, pick: (evidence: Evidence) => T[]) {
    this.noun = noun;
    this.none = none;
    this.in = memoize(pick);
  }

  where(keep: (subject: T) => unknown, none = this.none): Subjects<T> {
    return new Subjects(this.noun, none, (evidence) => this.in(evidence).filter(keep));
  }

  /** The parts of each subject, as subjects of their own. */
  each<U extends Subject>(
    noun: string,
    none: string,
    parts: (subject: T, evidence: Evidence) => U[],
  ): Subjects<U> {
    return new Subjects(noun, none, (evidence) => this.in(evidence).flatMap((it) => parts(it, evidence)));
  }
}

/**
 * One situation that a check's statement covers. A subject counts as trying it only if the check could have failed
 * there.
 */
export interface Case<T> {
  /** A noun, to follow "Not tried:". */
  name: string;
  is(subject: T, evidence: Evidence): unknown;
  /** The keys, and the cheapest profile, with which a run can try it. */
  needs?: Need[];
  profile?: Profile;
  /** Why the case cannot occur, when the recording shows that. */
  whyNot?(evidence: Evidence): Unseen | undefined;
}

interface Declaration {
  /** Permanent. */
  id: CheckId;
  /** Whose duty it is. */
  side: Side;
  level: Level;
  /** By default `major` for a MUST, and `minor` for a SHOULD. */
  impact?: Impact;
  statement: string;
  /** Where Vera's documents say so. */
  source: string;
  /** Globs of the probes to send for it. It sees the exchanges of all the others too. */
  probes: Glob<ProbeId>[];
  /** Keys or settings that it needs, beyond those of its probes. */
  needs?: Need[];
  /** Any other reason that it cannot be tried. The planner calls this with no evidence, and the judge with the run's. */
  whyNot?(evidence: Evidence): Unseen | undefined;
  /**
   * Its breaches are slips: the model or its sources can cause them by chance. With `some`, only those marked `slip`
   * are.
   */
  slip?: true | "some";
  /** Its breaches can come from other conversations, so a rerun repeats them all: `always`, or if a failure is intermittent. */
  crossTalk?: "always" | "sometimes";
  /** It also sees the requests to the spec's other operations, of which the chat API's promises say nothing. */
  seesRoutes?: true;
  /** Its breaches come by chance, so it reports how many of its subjects had each kind, named by `path`. */
  byRate?: true;
  /**
   * If one of these checks fails on an exchange, this check does not report that exchange, since the cause is the same.
   */
  yieldsTo?: Glob<CheckId>[];
}

/** One documented fact. */
export interface DeclaredCheck extends Declaration {
  noun: string;
  none: string;
  cases?: Omit<Case<never>, "is">[];
  /** With `only`, it may leave out the subjects of other exchanges, which are there as context. */
  judge(evidence: Evidence, only?: ReadonlySet<Exchange>): Observation[];
  /** Set on a team's own check, whose words do not mark their quotes: the same check, to run on safe copies. */
  judgeCopy?: Check["judge"];
}

/** A fact, with the API and the topic that list it. */
export interface Check extends DeclaredCheck {
  api: Api;
  topic: TopicId;
  /** Set on a team's own check, which may judge more than one API. */
  apis?: Api[];
}

export function impactOf({ level, impact }: Pick<Check, "level" | "impact">): Impact {
  return impact ?? (level === "MUST" ? "major" : "minor");
}

export function apisOf({ api, apis = [api] }: Check): Api[] {
  return apis;
}

export interface Judging<T extends Subject> {
  over: Subjects<T>;
  /** Without `cases`, any subject tries the whole statement. */
  cases?: Case<NoInfer<T>>[];
  test(subject: T, evidence: Evidence): Outcome;
}

export function check<T extends Subject>({
  over,
  test,
  cases,
  ...declaration
}: Declaration & Judging<T>): DeclaredCheck {
  return {
    ...declaration,

    noun: over.noun,
    none: over.none,
    cases,
    judge: (evidence, only) =>
      over
        .in(evidence)
        .filter(({ exchange }) => only?.has(exchange) ?? true)
        .map((subject) => ({
          ...observe(subject, test(subject, evidence), declaration.slip === true),
          cases: cases?.filter((it) => it.is(subject, evidence)).map(({ name }) => name),
        })),
  };
}

function observe(subject: Subject, outcome: Outcome, slips: boolean): Observation {
  if (typeof outcome === "object" && "unseen" in outcome) return { subject, breaches: [], unseen: outcome };
  const breaches = breachesIn(outcome).map((it) =>
    asFarAsProved(slips && !isSoft(it) ? { slip: true, ...it } : it, subject.exchange),
  );
  return { subject, breaches };
}
