// Adds a run's shape to the history, and decides whether each change is drift or chance.

import type { PathChange, PathShape, Shape } from "../../lib/model/reports/shape.ts";
import { MOST, parentOf, REQUESTS } from "./shape.ts";

/**
 * A change counts as drift when an unchanged server would show it by chance at most this often. docs/spec.md has the
 * reasons. Each comment gives the fewest responses, before and after the change, that reach the limit.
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

/**
 * Fisher's exact test: if the order of responses does not matter, the chance that all `odd` ones fall among the
 * `recent`, and none among the `earlier`.
 */
export function chanceOf(earlier: number, recent: number, odd: number): number {
  let chance = 1;
  for (let at = 0; at < odd && chance > 0; at++) chance *= (recent - at) / (earlier + recent - at);
  return chance;
}

function isUnlikely(limit: number, earlier: number, recent: number, odd = recent): boolean {
  // The margin is for rounding.
  return chanceOf(earlier, recent, odd) <= limit * 1.0001;
}

function sum(a: Record<string, number>, b: Record<string, number>): Record<string, number> {
  return Object.fromEntries(
    Object.keys({ ...a, ...b }).map((type) => [type, (a[type] ?? 0) + (b[type] ?? 0)]),
  );
}

function isMissing(change: PathChange | undefined): boolean {
  return change !== undefined && Object.keys(change.types).length === 0;
}

/** Updates a path that was absent from `chances` more responses that could have had it. */
function whenAbsent(before: PathShape, chances: number, limit: number): PathShape {
  if (!before.always || chances === 0) return before;
  const of = chances + (isMissing(before.change) ? (before.change?.of ?? 0) : 0);
  return { ...before, change: { of, types: {}, drift: isUnlikely(limit, before.seen, of) || undefined } };
}

function whenPresent({ change, ...before }: PathShape, now: PathShape, limit: number): PathShape {
  // A path that comes back before its absence counted as drift is optional from now on. One that comes back after a
  // drift is still expected.
  const always = before.always && now.always && !(isMissing(change) && !change?.drift) ? true : undefined;
  const earlier = change && !isMissing(change) ? change : undefined;
  const known = Object.keys(before.types).filter((type) => type !== "null");
  const isReplaced = !known.some((type) => now.types[type]);
  // Any field may be null now and then. It is a change only if it never was before, and now always is.
  const isNew = (type: string): boolean =>
    !before.types[type] && (type !== "null" || Object.keys(now.types).length === 1);
  const novel = Object.entries(now.types).filter(([type]) => isNew(type));
  const learned: PathShape = { types: sum(before.types, now.types), seen: before.seen + now.seen, always };
  if (known.length === 0 || novel.length === 0)
    return earlier?.drift || !earlier ? learned : { ...learned, types: sum(learned.types, earlier.types) };

  const [of, types] = [(earlier?.of ?? 0) + now.seen, sum(earlier?.types ?? {}, Object.fromEntries(novel))];
  const samples = Math.max(...known.map((type) => before.types[type] ?? 0));
  const strictness = isReplaced && !types.null ? limit : CHANCE.content;
  const drift = earlier?.drift || isUnlikely(strictness, samples, of, Math.max(...Object.values(types)));
  // A type that only some responses have, and that chance explains, is one of the path's types from now on.
  if (!drift && !isReplaced)
    return { ...learned, types: sum(before.types, sum(now.types, earlier?.types ?? {})) };
  return { ...before, always, change: { of, types, drift: drift || undefined } };
}

/** The history with a run added. `optional` names the fields that a request's flag asks for, whose absence says nothing. */
export function withRun(history: Shape, run: Shape, optional: string[]): Shape {
  const merged = Object.entries(run).map(([kind, paths]): [string, Shape[string]] => {
    const isAnswer = / 2\d\d /.test(kind) && !kind.includes(" OPTIONS ");
    const limit = isAnswer ? CHANCE.envelope : CHANCE.errors;
    const known = history[kind] ?? {};
    const entries = Object.keys({ ...paths, ...known }).map((path): [string, PathShape] => {
      const [before, now] = [known[path], paths[path]];
      if (!before || now) return [path, before && now ? whenPresent(before, now, limit) : (now as PathShape)];
      const isAskedFor = optional.some((name) => [`/body/${name}`, `/frames/data-${name}`].includes(path));
      // A reconnect repeats the model's content, which was already counted in the answer's own stream.
      const isRepeated = isAnswer && kind.includes(" GET ") && CONTENT.test(path);
      const chances = isAskedFor || isRepeated ? 0 : (paths[parentOf(path)]?.types.object ?? 0);
      return [path, whenAbsent(before, chances, CONTENT.test(path) ? CHANCE.content : limit)];
    });
    return [kind, Object.fromEntries(entries.slice(0, MOST.paths))];
  });
  return { ...history, ...Object.fromEntries(merged) };
}

/** Each path of a run that the history lacks, where the history does have its parent object. */
export function newPaths(history: Shape, run: Shape): [kind: string, path: string][] {
  return Object.entries(run).flatMap(([kind, paths]) => {
    const known = kind.endsWith(REQUESTS) ? undefined : history[kind];
    const isNew = (path: string): boolean => !known?.[path] && Boolean(known?.[parentOf(path)]?.types.object);
    return Object.keys(paths)
      .filter(isNew)
      .map((path): [string, string] => [kind, path]);
  });
}
