// Adds a run's shape to the history, and decides whether each change is drift or chance.

import { chanceOf } from "../../lib/basics/chance.ts";
import { groupedBy } from "../../lib/basics/grouped.ts";
import type { Outlined, PathChange, PathShape, Shape } from "../../lib/model/reports/shape.ts";
import { MOST, valuesAt } from "./outline.ts";

type Types = PathShape["types"];

/**
 * A change counts as drift when an unchanged server would show it by chance at most this often. Each response counts
 * once, since the papers in one answer are alike. Each comment gives the fewest responses, before and after the
 * change, that reach the limit.
 */
const CHANCE = {
  /** Errors and statuses, which only the server's code decides: 1 and 1. */
  errors: 1 / 2,
  /** The headers and outer fields of an answer: 2 and 2, which is what a standard run has of v2's JSON lane. */
  envelope: 1 / 6,
  /** What the model or the papers decide: 6 and 5, or 27 and 2. */
  content: 1 / 400,
};

/**
 * The paths that count as content: items of lists and maps, tools' payloads, whole frames, and the fields that the
 * model or its provider adds.
 */
const CONTENT =
  /\/\*|^\/frames\/[^/]+$|\/(input|output|evidence_levels|doi_reference_map|suggested_questions|citations|title|preliminary|\w+Metadata)(\/|$)/;

/** What types say of a path. Any value may be null or absent now and then, so those count only if there is no other. */
export function formOf(types: Types): string[] {
  const real = Object.keys(types).filter((type) => !isBlank(type));
  return real.length > 0 ? real : [types.null ? "null" : "absent"];
}

/** Whether a value of this type shows if a change is still there. One that is null or absent hides a change of type. */
export function canShow({ types }: PathChange, type: string): boolean {
  return !isBlank(type) || type in types || "absent" in types;
}

function isBlank(type: string): boolean {
  return type === "null" || type === "absent";
}

function sum(...all: (Types | undefined)[]): Types {
  const total: Types = {};
  for (const [type, count] of all.flatMap((it) => Object.entries(it ?? {})))
    total[type] = (total[type] ?? 0) + count;
  return total;
}

/** `limit` is the chance that applies where the server's code alone decides. */
function withPath({ change, ...before }: PathShape, now: PathShape, path: string, limit: number): PathShape {
  const [known, form] = [formOf(before.types), formOf(now.types)];
  const novel = form.filter((type) => !before.types[type]);
  if (change && novel.length === 0 && !form.some((type) => canShow(change, type)))
    return { ...before, change };
  const earlier = novel.some((type) => change?.types[type]) ? change : undefined;
  const learned = {
    // A change that ends before it counts as drift was chance, so the path has that form too.
    types: sum(before.types, now.types, change?.drift ? {} : change?.types),
    seen: before.seen + now.seen,
    until: form.every(isBlank) && !known.every(isBlank) ? before.until : now.until,
  };
  const isFirstValue = known.every(isBlank) && !form.every(isBlank);
  if (novel.length === 0 || isFirstValue) return learned;

  const of = now.seen + (earlier?.of ?? 0);
  const types = sum(...novel.map((type) => ({ [type]: now.types[type] ?? 0 })), earlier?.types);
  const isReplaced = novel.length === form.length;
  const isContent = !isReplaced || types.null || (types.absent && CONTENT.test(path));
  const samples = Math.max(...known.map((type) => before.types[type] ?? 0));
  // If the order of responses does not matter: the chance that all the odd ones are among the latest.
  const chance = chanceOf(Math.max(...Object.values(types)), of, samples + of);
  // The margin is for rounding.
  const drift = earlier?.drift || chance <= (isContent ? CHANCE.content : limit) * 1.0001 || undefined;
  if (!drift && !isReplaced) return learned;
  return { ...before, change: { of, types, since: earlier?.since ?? now.until, drift } };
}

/** The history with the responses of the run that began at `until`. */
export function withRun(history: Shape, responses: Outlined[], until: string): Shape {
  const merged: Shape = { ...history };
  for (const [kind, alike] of groupedBy(responses, (it) => it.kind)) {
    const limit = / (GET|POST) 2\d\d /.test(kind) ? CHANCE.envelope : CHANCE.errors;
    const paths = { ...history[kind] };
    const all = new Set([...Object.keys(paths), ...alike.flatMap(({ outline }) => [...outline.keys()])]);
    for (const path of [...all].slice(0, MOST.paths)) {
      const shown = alike.map(({ outline }) => valuesAt(outline, path)).filter((it) => it.length > 0);
      if (shown.length === 0) continue;
      const types = sum(...shown.map((values) => Object.fromEntries(values.map(({ type }) => [type, 1]))));
      const now = { types, seen: shown.length, until };
      const before = paths[path];
      // A frame that the spec does not name may hold anything, so a new one is drift at first sight.
      const isNews =
        shown.flat().some((it) => it.isUnnamed) && !Object.values(history).some((it) => wasSent(it[path]));
      const without = isNews && (before ?? history[kind]?.["/frames"]);
      if (without) paths[path] = withNewFrame(without, now);
      else paths[path] = before && wasSent(before) ? withPath(before, now, path, limit) : now;
    }
    merged[kind] = paths;
  }
  return merged;
}

function wasSent(shape: PathShape | undefined): boolean {
  return Object.keys(shape?.types ?? {}).some((type) => type !== "absent");
}

function withNewFrame({ seen, until, change }: PathShape, now: PathShape): PathShape {
  const { absent: _, ...types } = sum(now.types, change?.types);
  const [of, since] = [now.seen + (change?.of ?? 0), change?.since ?? now.until];
  return { types: { absent: seen }, seen, until, change: { of, types, since, drift: true } };
}
