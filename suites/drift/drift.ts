// Drift as checks, so that it is selected, baselined and reported like any other finding.

import { clockTime, counted, day } from "../../lib/basics/text.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import { isSameTarget } from "../../lib/judge/history.ts";
import { observeRecording } from "../../lib/judge/observe.ts";
import { APIS, type Api } from "../../lib/model/api/terms.ts";
import { type Check, check, type Evidence, type Subject, Subjects } from "../../lib/model/checks/check.ts";
import { markAt, STATUS } from "../../lib/model/checks/mark.ts";
import { type Breach, type Outcome, unseen } from "../../lib/model/checks/outcome.ts";
import { named } from "../../lib/model/checks/quote.ts";
import type { Report } from "../../lib/model/reports/report.ts";
import type { Outlined, PathShape, Shape, Value } from "../../lib/model/reports/shape.ts";
import type { Recording } from "../../lib/model/runs/recording.ts";
import { whyFiltered } from "../../lib/run/plan.ts";
import { withBlocksMarked } from "../../lib/wire/trouble.ts";
import { canShow, formOf, withRun } from "./compare.ts";
import { valuesAt } from "./outline.ts";
import { REQUESTS, responsesIn, withoutJudged } from "./responses.ts";

const STATEMENTS = {
  missing: "A header, frame or field that was always there in earlier runs is still there",
  types: "A field has a type that it had in earlier runs",
  frames: "Each frame is one that the spec names, or that earlier runs had",
  statuses: "A fixed request gets the status that it got in earlier runs",
};
type Aspect = keyof typeof STATEMENTS;
type Drift = Required<PathShape> & { kind: string; path: string; aspect: Aspect };
type Compared = Subject & { outcome: Outcome };

/** The checks on drift. Until `driftOf` gives them subjects, they have nothing to judge. */
export function driftChecks(pick?: (api: Api, aspect: Aspect, evidence: Evidence) => Compared[]): Check[] {
  return APIS.flatMap((api) =>
    (Object.keys(STATEMENTS) as Aspect[]).map((aspect) => ({
      api,
      topic: "drift" as const,
      ...check({
        id: `${api}.drift.${aspect}`,
        side: "server",
        level: "SHOULD",
        impact: "major",
        statement: STATEMENTS[aspect],
        source: "The shape in the previous report",
        probes: aspect === "statuses" ? [`${api}.body.question`] : [`${api}.ask.*`, `${api}.body.question`],
        over: new Subjects(
          "response",
          "no response was of a kind that the previous report has",
          (evidence) => pick?.(api, aspect, evidence) ?? [],
        ),
        test: ({ outcome }) => outcome,
      }),
    })),
  );
}

/**
 * Gives the drift checks their history, and returns the shape that the report passes to the next run. Traffic brings its
 * own responses, since its recording has only blanked examples.
 */
export function driftOf(
  checks: Check[],
  recording: Recording,
  contract: Contract,
  previous: Report | undefined,
  ofTraffic?: Outlined[],
): { checks: Check[]; shape?: Shape } {
  const others = checks.filter(({ topic }) => topic !== "drift");
  if (others.length === checks.length) return { checks };
  // Learning takes every check, so a run that leaves drift out only passes the history on.
  if (checks.every((it) => it.topic !== "drift" || whyFiltered(it, recording.scope)))
    return { checks, shape: previous?.shape };
  const read =
    ofTraffic ??
    responsesIn(withBlocksMarked(recording.exchanges), observeRecording(others, recording), contract);
  const responses = APIS.flatMap((api) => withoutJudged(read, api, contract));
  const withThisRun = (shape: Shape): Shape => withRun(shape, responses, recording.startedAt);
  const history = previous?.shape;
  // The same recording, judged again, is not one more night.
  const merged = history && previous.runId === recording.runId ? history : withThisRun(history ?? {});
  const bound = driftChecks((api, aspect, evidence) => {
    const compared = responses.filter((it) => history && isCompared(it, aspect, history));
    const drifts = driftsIn(merged).filter((it) => it.kind.startsWith(api) && it.aspect === aspect);
    return subjectsOf(evidence, compared, drifts);
  }).map((it): Check => (history ? it : { ...it, whyNot: () => ({ unseen: "needs", need: "history" }) }));
  return {
    checks: checks.map((it) => bound.find(({ id }) => id === it.id) ?? it),
    shape: previous && !isSameTarget(recording, previous) ? withThisRun({}) : merged,
  };
}

function isCompared({ kind, outline }: Outlined, aspect: Aspect, history: Shape): boolean {
  if (kind.endsWith(REQUESTS) !== (aspect === "statuses")) return false;
  return (aspect === "frames" ? ["/frames"] : [...outline.keys()]).some((path) => history[kind]?.[path]);
}

function driftsIn(shape: Shape): Drift[] {
  return Object.entries(shape).flatMap(([kind, paths]) =>
    Object.entries(paths).flatMap(([path, { change, ...before }]) => {
      if (!change?.drift) return [];
      const ofBody = change.types.absent ? "missing" : /^\/frames\/[^/]+$/.test(path) ? "frames" : "types";
      return { ...before, kind, path, change, aspect: kind.endsWith(REQUESTS) ? "statuses" : ofBody };
    }),
  );
}

function subjectsOf(evidence: Evidence, responses: Outlined[], drifts: Drift[]): Compared[] {
  const shows = ({ kind, outline }: Outlined, drift: Drift): boolean =>
    kind === drift.kind &&
    valuesAt(outline, drift.path).some(
      ({ type }) => drift.aspect === "frames" || canShow(drift.change, type),
    );
  const isAnyHidden = drifts.some((drift) => !responses.some((it) => shows(it, drift)));
  return responses.flatMap((response) => {
    const { id, kind, outline } = response;
    const exchange = evidence.find((it) => it.id === id);
    if (!exchange) return [];
    const own = drifts.filter((it) => it.kind === kind && (it.aspect !== "statuses" || outline.has(it.path)));
    const breaches = own.flatMap((drift) => {
      const value = valuesAt(outline, drift.path).find(({ type }) => drift.change.types[type]);
      return value ? breachOf(drift, value) : [];
    });
    // A pass would count as a fix, and so end the drift's entry in the baseline.
    const cannotTell = breaches.length === 0 && (isAnyHidden || own.some((it) => !shows(response, it)));
    const outcome = cannotTell
      ? unseen("no response could show whether an earlier drift is still there")
      : breaches;
    const variant = kind.endsWith(REQUESTS) ? exchange.intent.label : kind.replace(/^\S+ /, "");
    return { exchange, variant, outcome };
  });
}

function breachOf({ aspect, path, types, seen, until, change }: Drift, { frame, at }: Value): Breach {
  const [expected, got] = [types, change.types].map((it) => formOf(it).join(" or "));
  const odd = Math.max(...Object.values(change.types));
  const share = `${odd < change.of ? `${odd} of ` : ""}the last ${change.of}`;
  const [last, first] = [until, change.since].map((time) => `${day(time)} ${clockTime(time)}`);
  const counts = `was ${expected} in ${counted(seen, "earlier response")}, and is ${got} in ${share}`;
  const what = `${counts}; it changed after the run of ${last} and by that of ${first}`;
  if (aspect === "statuses")
    return { mistake: "wrong-status", path, mark: STATUS, message: `its status ${what}` };
  // A header, a pointer into the body, or a frame with any pointer into it.
  const [, name = "", inner = ""] = /^\/(?:body|\w+\/([^/]+))(.*)/.exec(path) ?? [];
  const place = [name, inner].filter(Boolean);
  const marked = path.startsWith("/headers") ? name : at;
  const mark = marked === undefined ? undefined : markAt(marked, { required: aspect === "missing" });
  // The name of what is missing is in no exchange. It comes from the shape, which holds only safe names.
  const words = (aspect === "missing" ? place : place.map(named)).join(" ") || "the body";
  const mistake = ({ missing: "missing", types: "wrong-type", frames: "undocumented" } as const)[aspect];
  return { mistake, path: place.join(" "), frame, mark, expected, got, message: `${words} ${what}` };
}
