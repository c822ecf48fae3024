import { dig, entries, isObject, items, type Json, pointer } from "../../../lib/basics/json.ts";
import type { Schema } from "../../../lib/contract/schema.ts";
import type { Frame } from "../../../lib/model/runs/exchange.ts";
import { type Answer, ofType, type Part, partOf } from "./answer.ts";

/** An event's `data` is not documented, so its content is looked for there, one level down, and at the event's top. */
function contentOf(
  frame: Frame,
  fits: (value: Json | undefined, key: string) => boolean,
): [Json | undefined, string] {
  const { type: _, id: __, metadata: ___, data, ...flat } = frame.json ?? {};
  const [holder, path] = data === undefined ? [flat, []] : [data, ["data"]];
  const inner = Object.entries(isObject(holder) && !fits(holder, "") ? holder : {}).find(([key, value]) =>
    fits(value, key),
  );
  return inner ? [inner[1], pointer([...path, inner[0]])] : [holder, pointer(path)];
}

/** One of Vera's own fields: from `vendor_metadata`, or from each event that carries it. */
function carried(
  answer: Answer,
  field: string,
  event: string,
  fits: Parameters<typeof contentOf>[1],
): Part[] {
  const inBody = dig(answer.json, "vendor_metadata", field);
  if (inBody !== undefined) return [partOf(answer, inBody, `/vendor_metadata/${field}`)];
  return ofType(answer.frames, event).map((frame) => partOf(answer, ...contentOf(frame, fits), frame));
}

export function referenceListsOf(answer: Answer): Part[] {
  const isList = (value: Json | undefined, key: string): boolean =>
    Array.isArray(value) && (/ref|paper|source/i.test(key) || value.some(isObject));
  return carried(answer, "references", "data-references", isList);
}

export function referencesOf(answer: Answer): Part[] {
  return referenceListsOf(answer).flatMap((list) =>
    items(list.value).map((value, at) => ({ ...list, value, path: `${list.path}/${at}` })),
  );
}

/** The entries of a map. An entry's id is left out of its path, which would otherwise differ with every answer. */
export function entriesOf(map: Part): (Part & { id: string })[] {
  return entries(map.value).map(([id, value]) => ({
    ...map,
    id,
    value,
    path: `${map.path}/*`,
    pointer: map.path + pointer([id]),
  }));
}

/** Each entry of each evidence map, with the id that it is listed under. */
export function evidenceOf(answer: Answer, schema: Schema): (Part & { id: string })[] {
  const isLevel = (value: Json | undefined): boolean =>
    isObject(value) && (schema.required ?? []).some((name) => name in value);
  const isMap = (value: Json | undefined, key: string): boolean =>
    isObject(value) && (Object.values(value).some(isLevel) || /evidence|level/i.test(key));
  return carried(answer, "evidence_levels", "data-evidence-levels", isMap).flatMap(entriesOf);
}

export function doiMapsOf(answer: Answer): Part[] {
  const isMap = (value: Json | undefined): boolean =>
    isObject(value) && ("isFinal" in value || "referenceMap" in value);
  return carried(answer, "doi_reference_map", "data-doi-reference-map", isMap);
}

/** The marker numbers that an answer's DOI maps resolve. */
export function mappedMarkers(answer: Answer): Set<string> {
  const keys = (value: Json | undefined): string[] => (isObject(value) ? Object.keys(value) : []);
  const tables = doiMapsOf(answer).flatMap(({ value }) => [value, ...entries(value).map(([, it]) => it)]);
  return new Set(tables.flatMap(keys).map((key) => key.replace(/^\[(\d+)\]$/, "$1")));
}
