// A team's own checks. They may be written in plain JavaScript, so nothing about them is taken on trust.

import { isObject } from "../../lib/basics/json.ts";
import { typeName } from "../../lib/contract/schema.ts";
import { APIS, type Api } from "../../lib/model/api/terms.ts";
import {
  type Check,
  check,
  type Evidence,
  type Subject,
  type Subjects,
} from "../../lib/model/checks/check.ts";
import { markAt } from "../../lib/model/checks/mark.ts";
import type { Breach, Outcome } from "../../lib/model/checks/outcome.ts";
import { IMPACTS, type Impact } from "../../lib/model/reports/finding.ts";
import type { Level } from "../../lib/model/reports/report.ts";
import { someOfEach } from "../shared/topic.ts";

export interface OwnCheck<T extends Subject> {
  /** `own.`, then words joined by dots or hyphens. */
  id: `own.${string}`;
  /** The fact, as a sentence. */
  statement: string;
  /** What it judges. */
  over: Subjects<T>;
  /** Returns nothing when the fact holds, a message or breaches when it does not, and `unseen(reason)` when it cannot tell. */
  test(subject: T, evidence: Evidence): Outcome;
  /** A MUST fails, and a SHOULD warns. By default, MUST. */
  level?: Level;
  impact?: Impact;
  /** By default, both. */
  apis?: Api[];
  /** Where the fact is written down. */
  source?: string;
  /** The model decides it, so a breach is reported as a rate, and fails only as a habit. */
  slip?: boolean;
}

export const OWN_ID = /^own(\.[\w-]+)+$/;

export function ownCheck<T extends Subject>(declared: OwnCheck<T>): Check {
  const {
    id,
    statement,
    over,
    test,
    level = "MUST",
    impact,
    apis = [...APIS],
    source = "Our own check",
    slip,
    ...others
  } = declared;
  const rules: [holds: boolean, due: string][] = [
    [OWN_ID.test(id), 'an id that begins with "own.", and has only letters, digits, dots and hyphens'],
    [typeof statement === "string" && typeof source === "string", "a statement, and any source, as text"],
    [typeof over?.in === "function", 'subjects to be "over", such as answers'],
    [typeof test === "function", "a test"],
    [level === "MUST" || level === "SHOULD", "a level of MUST or SHOULD"],
    [impact === undefined || IMPACTS.includes(impact), `an impact of ${IMPACTS.join(", ")}`],
    [
      Array.isArray(apis) && apis.length > 0 && apis.every((api) => APIS.includes(api)),
      `apis as a list of ${APIS.join(", ")}`,
    ],
    [Object.keys(others).length === 0, `no field named ${Object.keys(others)[0]}`],
  ];
  const broken = rules.find(([holds]) => !holds);
  if (broken) throw new Error(`the check ${id} must have ${broken[1]}`);
  const vetted = (subject: T, evidence: Evidence): Outcome => {
    const outcome = vet(test(subject, evidence));
    if (typeof outcome !== "object" || "unseen" in outcome) return outcome;
    return [outcome].flat().map(placed);
  };
  const made = check({
    id,
    side: "server",
    statement,
    level,
    impact,
    source,
    slip: slip || undefined,
    probes: apis.flatMap(someOfEach),
    over,
    test: vetted,
  });
  return { ...made, api: APIS[0], apis, topic: "own", judgeCopy: made.judge };
}

/** Only the fields that the manual offers are kept. A path that names a field or header of the response is marked there. */
function placed({ message, path, tool, expected, got, impact }: Breach): Breach {
  const known = IMPACTS.find((it) => it === impact);
  return { message, path, tool, expected, got, impact: known, mark: path ? markAt(path) : undefined };
}

/** `true`, `false` or a promise would otherwise pass or fail for no reason. */
function vet(outcome: unknown): Outcome {
  if (outcome instanceof Promise) {
    outcome.catch(() => {});
    throw new Error("its test is async, but a test only reads what was recorded");
  }
  const isText = (value: unknown): boolean => value === undefined || typeof value === "string";
  const isBreach = (it: unknown): boolean =>
    isObject(it) && typeof it.message === "string" && [it.path, it.tool, it.expected, it.got].every(isText);
  const isUnseen = isObject(outcome) && outcome.unseen === "no-chance" && typeof outcome.what === "string";
  if (isText(outcome) || isUnseen || [outcome].flat().every(isBreach)) return outcome as Outcome;
  throw new Error(
    `its test returned ${typeName(outcome)} that is not a valid outcome. Return nothing, a message, breaches or unseen(reason)`,
  );
}
