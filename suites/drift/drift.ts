// Drift as checks, so that it is selected, baselined and reported like any other finding.

import { memoize } from "../../lib/basics/memoize.ts";
import { counted } from "../../lib/basics/text.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import { isSameTarget } from "../../lib/judge/history.ts";
import { APIS, type Api } from "../../lib/model/api/terms.ts";
import { type Check, check, type Evidence, type Subject, Subjects } from "../../lib/model/checks/check.ts";
import { markAt } from "../../lib/model/checks/mark.ts";
import { type Breach, type Outcome, unseen } from "../../lib/model/checks/outcome.ts";
import type { Report } from "../../lib/model/reports/report.ts";
import type { PathShape, Shape } from "../../lib/model/reports/shape.ts";
import type { Exchange } from "../../lib/model/runs/exchange.ts";
import type { Recording } from "../../lib/model/runs/recording.ts";
import { newPaths, withRun } from "./compare.ts";
import { type Outline, parentOf, REQUESTS, requestNameOf, ShapeCounter } from "./shape.ts";

const STATEMENTS = {
  missing: "A header, frame or field that was always there in earlier runs is still there",
  types: "A field has a type that it had in earlier runs",
  statuses: "A fixed request gets the status that it got in earlier runs",
};
const isDrift = ({ topic }: Check): boolean => topic === "drift";
type Aspect = keyof typeof STATEMENTS;

interface Comparison {
  history: Shape;
  run: Shape;
  /** The history with the run added. */
  merged: Shape;
  outlineOf(exchange: Exchange): Outline | undefined;
}

/** A response that was compared, or one that shows a drift. */
interface Compared extends Subject {
  outcome?: Outcome;
}

/** The checks on drift. Until `driftOf` gives them a history, they have nothing to judge. */
export function driftChecks(comparison?: Comparison): Check[] {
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
        yieldsTo: [`${api}.*`],
        over: new Subjects(
          "response",
          "no response was of a kind that the previous report has",
          (evidence) => (comparison ? subjectsOf(api, aspect, comparison, evidence) : []),
        ),
        test: ({ outcome }) => outcome,
      }),
    })),
  );
}

/** Gives the drift checks their history, and returns the shape that the report passes to the next run. */
export function driftOf(
  checks: Check[],
  recording: Recording,
  contract: Contract,
  previous: Report | undefined,
): { checks: Check[] } & Pick<Report, "shape" | "newOnWire"> {
  if (!checks.some(isDrift)) return { checks };
  const counter = new ShapeCounter(contract);
  if (!recording.counts) for (const exchange of recording.exchanges) counter.add(exchange);
  const [run, history] = [recording.counts?.shape ?? counter.shape, previous?.shape];
  if (!previous || !history) {
    const whyNot: Check["whyNot"] = () => ({ unseen: "needs", need: "history" });
    return { checks: checks.map((it) => (isDrift(it) ? { ...it, whyNot } : it)), shape: run };
  }
  const fields = APIS.flatMap((api) => Object.entries(contract[api].request.properties ?? {}));
  const asked = fields.filter(([, { type }]) => type === "boolean").map(([name]) => name);
  // The same recording, judged again, is not one more night.
  const merged = previous.runId === recording.runId ? history : withRun(history, run, asked);
  const bound = driftChecks({
    history,
    run,
    merged,
    outlineOf: memoize((it: Exchange) => counter.outlineOf(it)),
  });
  const news = newPaths(history, run).map(([kind, path]) => describeNew(kind, path, run));
  return {
    checks: checks.map((it) => bound.find(({ id }) => id === it.id) ?? it),
    shape: isSameTarget(recording, previous) ? merged : run,
    newOnWire: news.length > 0 ? news : undefined,
  };
}

/** The most fields to list inside a new header, frame or field. */
const MOST_NAMED = 8;

function describeNew(kind: string, path: string, run: Shape): string {
  const inside = Object.keys(run[kind] ?? {}).filter(
    (it) => it.startsWith(`${path}/`) && it !== `${path}/type`,
  );
  const leaves = inside.filter((it) => !inside.some((other) => parentOf(other) === it)).slice(0, MOST_NAMED);
  const fields = leaves.map((it) => it.slice(path.length)).join(", ");
  return `${kind}: ${placeOf(path).name}${fields && `, with ${fields}`}`;
}

function subjectsOf(api: Api, aspect: Aspect, comparison: Comparison, evidence: Evidence): Compared[] {
  const { history, run, merged, outlineOf } = comparison;
  const requests = `${api} ${REQUESTS}`;
  const isCompared = (it: Exchange): unknown =>
    aspect === "statuses" ? history[requests]?.[requestNameOf(it) ?? ""] : history[outlineOf(it)?.kind ?? ""];
  const compared = evidence.filter(isCompared);
  const kinds = Object.keys(run).filter(
    (kind) => kind.startsWith(api) && (kind === requests) === (aspect === "statuses"),
  );
  let isHidden = false;
  const drifts = kinds.flatMap((kind) =>
    Object.entries(merged[kind] ?? {}).flatMap(([path, shape]): Compared[] => {
      const isGone = Object.keys(shape.change?.types ?? {}).length === 0;
      // Where a response of this run would show it.
      const shownAt = isGone ? parentOf(path) : path;
      if (!shape.change?.drift || isGone !== (aspect === "missing")) return [];
      isHidden ||= kind !== requests && !run[kind]?.[shownAt];
      if (!run[kind]?.[shownAt]) return [];
      if (kind === requests) {
        const exchange = compared.find((it) => requestNameOf(it) === path);
        return exchange ? [{ exchange, variant: path, outcome: breachOf("its status", shape) }] : [];
      }
      // Of long traffic, only examples are stored.
      const alike = compared.filter((it) => outlineOf(it)?.kind === kind);
      const shows = (it: Exchange): unknown => {
        const types = outlineOf(it)?.paths.get(shownAt)?.types;
        return types && (isGone || Object.keys(shape.change?.types ?? {}).some((type) => types.has(type)));
      };
      const exchange = alike.find(shows) ?? alike[0] ?? evidence[0];
      const { name, within, at } = placeOf(path);
      const frame = exchange && outlineOf(exchange)?.paths.get(shownAt)?.frame;
      const variant = [kind.slice(api.length + 1), within].filter(Boolean).join(" ");
      // The name of a frame is no place in an exchange.
      const mark = path.split("/")[1] !== "frames" || within ? markAt(at, { required: isGone }) : undefined;
      return exchange
        ? [{ exchange, variant, frame, outcome: { ...breachOf(name, shape), path: at, mark } }]
        : [];
    }),
  );
  // If this run could not show an earlier drift, a pass would wrongly count as a fix and end its baseline entry.
  const outcome =
    isHidden && drifts.length === 0
      ? unseen("no response could show whether an earlier drift is still there")
      : undefined;
  return [...compared.map((exchange) => ({ exchange, outcome })), ...drifts];
}

/** A path in words, the kind of frame that it is in, and the header or JSON Pointer that it ends in. */
function placeOf(path: string): { name: string; within?: string; at: string } {
  const [, part, first = "", ...rest] = path.split("/");
  if (part === "headers") return { name: `the header ${first}`, at: first };
  const at = (part === "body" ? [first, ...rest] : rest).map((step) => `/${step}`).join("");
  if (part === "body") return { name: first ? at : "the body", at };
  return at
    ? { name: `${at} of the frame ${first}`, within: first, at }
    : { name: `the frame ${first}`, at: first };
}

function breachOf(name: string, { types, seen, change = { of: 0, types: {} } }: PathShape): Breach {
  const [expected, got] = [types, change.types].map((it) => Object.keys(it).join(" or "));
  const [earlier, recent] = [counted(seen, "earlier response"), `the last ${change.of}`];
  if (!got)
    return {
      expected: name,
      got: "nothing",
      message: `${name} was in each of ${earlier}, and is missing from ${recent}`,
    };
  const odd = Math.max(...Object.values(change.types));
  const share = odd < change.of ? `${odd} of ${recent}` : recent;
  return { expected, got, message: `${name} was ${expected} in ${earlier}, and is ${got} in ${share}` };
}
