// Where in its exchange a breach can be seen. A report marks that place, and marks nothing for a breach without one.

/** A case reference that an answer quotes or leaves out, and the request that it was sent in. */
export interface CaseReference {
  word: string;
  from: string;
  /** It is wrongly in the answer, or wrongly left out. */
  wrong?: boolean;
}

export type FaultMark = (
  | { in: "status" }
  | { in: "header"; name: string }
  /** An exact JSON Pointer: into the breach's frame or else the response's body, or into the request's body. */
  | { in: "json" | "request"; pointer: string }
  /** The raw text of the frame or body: where it has `quote`, or else from where it stops being JSON. */
  | { in: "text"; quote?: string }
  /** Where the answer's joined text has `quote`. */
  | { in: "answer"; quote: string }
  | { in: "case-references"; references: CaseReference[] }
  /** The line of a stream that belongs to no frame, or the point where the stream stops. */
  | { in: "stray" | "ending" }
) & {
  /** The field or header must be there, so its absence is marked too. */
  required?: boolean;
  /** The value disagrees with another one, and either may be wrong. So the report shows it without highlighting it. */
  unsure?: boolean;
};

export const STATUS: FaultMark = { in: "status" };
export const RAW_TEXT: FaultMark = { in: "text" };
/** For a frame that should not be there at all. */
export const FRAME_TYPE: FaultMark = { in: "json", pointer: "/type" };
export const CONTENT_TYPE: FaultMark = { in: "header", name: "content-type", required: true };

/** The mark of a JSON Pointer, or of a header's name. */
export function markAt(path: string, how?: Pick<FaultMark, "required" | "unsure">): FaultMark {
  return /^(\/|$)/.test(path) ? { in: "json", pointer: path, ...how } : { in: "header", name: path, ...how };
}
