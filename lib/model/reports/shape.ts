/**
 * What was on the wire, without its values: for each kind of response, such as "v2 POST 200 json", each of its paths.
 * A path begins with `/headers`, `/body` or `/frames`. Under "v2 requests", each path is the label of a fixed request,
 * and its types are statuses.
 */
export type Shape = Record<string, Record<string, PathShape>>;

/** Every count is of responses. The papers or frames of one answer are too alike to count as samples of their own. */
export interface PathShape {
  /** How many had the path with each JSON type. */
  types: Record<string, number>;
  /** How many had it at all. */
  seen: number;
  /** It was present in every object that could have had it. */
  always?: true;
  /** The latest responses disagree with the counts above, and are kept apart from them. */
  change?: PathChange;
}

export interface PathChange {
  /** How many there are, and how many of them had each new type. With no types, the path is missing from them all. */
  of: number;
  types: Record<string, number>;
  /** Too many responses disagree for chance to explain it, so it is drift. */
  drift?: true;
}
