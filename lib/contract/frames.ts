// The schema of each frame type, from what the spec says of a stream and from the overlay's `x-frames`.

import { dig, entries, isObject, type Json, type JsonObject, parseJson } from "../basics/json.ts";
import { branches, type Schema } from "./schema.ts";

export function examplesOf(holder: Json | undefined): Json[] {
  const listed = entries(dig(holder, "examples")).map(
    ([, it]) => dig(it, "dataValue") ?? dig(it, "value") ?? dig(it, "serializedValue"),
  );
  return [dig(holder, "example"), ...listed].filter((it) => it !== undefined);
}

/** What the spec says of a field stands. Our own schema adds only the fields that the spec does not have. */
export function overruled(ours: Schema = {}, theirs: Schema = {}): Schema {
  if (!theirs.properties) return { ...ours, ...theirs };
  if (theirs.additionalProperties === false) return theirs;
  const { properties: stated } = theirs;
  const fields = Object.entries(stated).map(([name, it]) => [
    name,
    it.type === "object" ? overruled(ours.properties?.[name], it) : it,
  ]);
  const required = [
    ...(theirs.required ?? []),
    ...(ours.required ?? []).filter((name) => !Object.hasOwn(stated, name)),
  ];
  return {
    ...ours,
    ...theirs,
    properties: { ...ours.properties, ...Object.fromEntries(fields) },
    required: [...new Set(required)],
  };
}

/** The frames in a stream's examples. One that is abridged, and so is not JSON, still gives its type. */
function shownIn(media: Json | undefined): JsonObject[] {
  const texts = examplesOf(media).flatMap((it) =>
    typeof it === "string"
      ? it.split(/^\s*data:/m).slice(1)
      : [it].flat().map((event) => (dig(event, "type") ? JSON.stringify(event) : String(dig(event, "data")))),
  );
  return texts.flatMap((text) => {
    const json = parseJson(text.slice(0, text.lastIndexOf("}") + 1).replaceAll("\n", " "));
    const type = dig(json, "type") ?? /"type":\s*"([\w-]+)"/.exec(text)?.[1];
    return typeof type === "string" ? [isObject(json) ? json : { type }] : [];
  });
}

/** The frames that a schema describes, each less its `type`. In OpenAPI 3.2, a frame is the content of an event's `data`. */
function describedBy(schema: Schema | undefined): [type: string, Schema][] {
  return branches(schema ?? {}).flatMap((branch) => {
    const { type, ...properties } = branch.properties ?? {};
    if (!type?.enum) {
      const inner = branch.items ?? branch.contentSchema ?? properties.data;
      return inner ? describedBy(inner) : [];
    }
    const rest = {
      ...branch,
      properties,
      required: branch.required?.filter((name) => name !== "type") ?? [],
    };
    return type.enum.map((name): [string, Schema] => [String(name), rest]);
  });
}

/** How many fields tell against an example being of this schema: those that it lacks, and those that it may not have. */
function misfits(
  { properties = {}, required = [], additionalProperties }: Schema,
  { type: _, ...example }: JsonObject,
): number {
  const extra =
    additionalProperties === false ? Object.keys(example).filter((name) => !(name in properties)) : [];
  return extra.length + required.filter((name) => !(name in example)).length;
}

export interface Frames {
  /** The schema of each frame type, less `type` itself. */
  frames: Map<string, Schema>;
  /** The types that the spec gives only by example, so that their contents are not checked. */
  uncheckedFrames: string[];
}

/** `other` is the other API's stream, since a component does not say which API's frame it describes. */
export function readFrames(media: Json | undefined, other: Json | undefined, components: Schema[]): Frames {
  const listedIn = (stream: Json | undefined) =>
    new Map(entries(dig(stream, "x-frames")) as [string, Schema][]);
  const [ours, shown] = [listedIn(media), shownIn(media)];
  const elsewhere = [...listedIn(other).keys(), ...shownIn(other).map(({ type }) => type)];
  const inStream = ["schema", "itemSchema"].flatMap((key) =>
    describedBy(dig(media, key) as Schema | undefined),
  );
  const loose = components.filter((it) => it.properties?.type?.enum?.length === 1).flatMap(describedBy);

  const statedFor = (type: string): Schema[] => {
    const ofType = (all: [string, Schema][]): Schema[] =>
      all.filter(([name]) => name === type).map(([, it]) => it);
    if (ofType(inStream).length > 0) return ofType(inStream);
    const examples = shown.filter((it) => it.type === type);
    const fitting = ofType(loose).filter((it) => examples.some((example) => misfits(it, example) === 0));
    return fitting.length > 0 || elsewhere.includes(type) ? fitting : ofType(loose);
  };

  const types = new Set([
    ...ours.keys(),
    ...shown.map(({ type }) => String(type)),
    ...inStream.map(([type]) => type),
  ]);
  const frames = [...types].map((type): [string, Schema] => {
    // A v3 data frame keeps the rules of all data frames.
    const own = ours.get(type) ?? (type.startsWith("data-") ? ours.get("data-*") : undefined);
    const forms = statedFor(type).map((it) => overruled(own, it));
    if (forms.length < 2) return [type, forms[0] ?? own ?? {}];
    return [type, { anyOf: forms.map((it) => ({ ...it, properties: { type: {}, ...it.properties } })) }];
  });
  return {
    frames: new Map(frames),
    uncheckedFrames: [...types].filter((type) => !ours.has(type) && statedFor(type).length === 0),
  };
}
