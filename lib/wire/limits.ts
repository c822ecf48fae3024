const MIB = 2 ** 20;

/** What the suite will take from a target. A long real answer is some hundreds of kilobytes and thousands of frames. */
export const LIMITS = {
  /** One body, after decompression. */
  bodyBytes: 16 * MIB,
  /** All the bodies of a run, which are kept for judging. */
  runBytes: 32 * MIB,
  /** Of one stream, and of all the streams of a run. */
  frames: 200_000,
  jsonDepth: 100,
  harEntries: 20_000,
  /** How much is kept of a body that passed a limit, or was still arriving when the run stopped. */
  keptBytes: 64 * 1024,
  /** Limit hits and lasting gateway errors after which a run gives up. */
  hits: 6,
  /** The most time spent waiting on 429s, in multiples of `--timeout`. */
  throttledTimeouts: 5,
  /** How long to read on after the terminal frame, to see what should not be there. */
  afterEndMs: 1000,
} as const;

export function inMib(bytes: number): string {
  return `${bytes / MIB} MiB`;
}

/** Whether JSON text nests past the limit. Looks at the text, so that nothing has to recurse to find out. */
export function tooDeep(json: string): boolean {
  if (json.length <= LIMITS.jsonDepth) return false;
  let depth = 0;
  let inString = false;
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (inString) {
      if (character === "\\") at++;
      else if (character === '"') inString = false;
    } else if (character === '"') inString = true;
    else if (character === "}" || character === "]") depth--;
    else if ((character === "{" || character === "[") && ++depth > LIMITS.jsonDepth) return true;
  }
  return false;
}
