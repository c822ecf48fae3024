/**
 * What was on the wire, without its values: for each kind of response, such as "v2 POST 200 json", each of its paths.
 * A path begins with `/headers`, `/body` or `/frames`. Under "v2 requests", each path is the label of a fixed request,
 * and its types are statuses.
 */
export type Shape = Record<string, Record<string, PathShape>>;

/** Every count is of responses. The papers or frames of one answer are too alike to count as samples of their own. */
export interface PathShape {
  /** How many had the path with each JSON type. The type is `absent` where an object that could hold it did not. */
  types: Record<string, number>;
  /** How many could show it. */
  seen: number;
  /** When the last run began that had it in this form. */
  until: string;
  /** The latest responses disagree with the counts above, and are kept apart from them. */
  change?: PathChange;
}

export interface PathChange {
  /** How many there are, and how many of them had each new type. */
  of: number;
  types: Record<string, number>;
  /** When the first run began that had the new form. */
  since: string;
  /** Too many responses disagree for chance to explain it, so it is drift. */
  drift?: true;
}

/** One value in a response. */
export interface Value {
  type: string;
  frame?: number;
  /** An exact JSON Pointer into the frame or the body. A header has none. */
  at?: string;
  /** It is a frame that the spec does not name. */
  isUnnamed?: boolean;
}

/** The values at each path of one response. A path with none is left to another check. */
export type Outline = Map<string, Value[]>;

/** The response of the exchange `id`, and the paths that its breaches mark. If all of it is in doubt, its outline is empty. */
export type Outlined = { id: number; kind: string; outline: Outline; breached: string[] };
