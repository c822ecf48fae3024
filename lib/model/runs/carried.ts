/** What a run passes to the next run on the same target. Both report.json and the recording store it. */
export interface Carried {
  /** A fingerprint of the main key. */
  key?: string;
  /** A v3 thread of that key, and the case references of its last question. */
  thread?: { id: string; words: string[] };
}
