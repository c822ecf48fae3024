/**
 * The main numbers by which the suite tells a fault from a delay. For each, test/thresholds.test.ts has a simulated night
 * on which a check gets a worse status without it.
 */
export const THRESHOLDS = {
  /** A server may release a thread's lock after it has sent the answer's end. A 409 this soon after is no fault. */
  lockGraceMs: 5000,
  /** A lock that is released later than that, but within this time, only warns. */
  longestLockMs: 60_000,
  /** An answer shows that the model was up for a question that failed, if it was asked for at most this long before. */
  controlMs: 2000,
  /** An answer whose end was not seen may go on for this many times the longest one that was seen. */
  unseenEndFactor: 3,
  /**
   * Text that was held up on the way arrives in a burst. It shows an answer to be still running only if it keeps
   * coming for this share of the answer's whole time.
   */
  liveShare: 0.1,
  /** A long backlog takes a while to drain. No model writes this many deltas between two reads. */
  backlogDeltas: 100,
  /** Two answers overlapped for sure only if that lasted this many times as long as the slowest free request meanwhile. */
  delaysInOverlap: 5,
  /** A JSON answer shows no sign of having begun. It is taken to be running after this share of the shortest answer. */
  headStartShare: 0.2,
  /** Two JSON answers overlapped if they ended closer together than this share of the shortest answer. */
  overlapShare: 0.5,
  /** A model's provider may be down while plain requests pass. Wait this long before asking again: an outage may end by then, and a bug will not. */
  recoveryMs: 30_000,
  /** How long to wait for a target on which nothing gets through. */
  outageMs: 300_000,
  /** A request that should be rejected, and fails only after this long, may have been with the model. */
  rejectionMs: 10_000,
  /** A buffer empties in several reads. Frames this close together came in one delivery. */
  togetherMs: 20,
  /** A quick answer comes all at once too. One stream alone shows that it was held back only if its text is this late. */
  lateMs: 1000,
  /** Frames that are spread over less than this are too quick to show that a stream is live. */
  spreadMs: 100,
};
