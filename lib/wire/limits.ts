const MIB = 2 ** 20;

/** What the suite will take from a target. A long real answer is some hundreds of kilobytes and thousands of frames. */
export const LIMITS = {
  /** One body, after decompression. */
  bodyBytes: 16 * MIB,
  /** Of one stream. */
  frames: 200_000,
  /** Limits on what a run keeps for judging. Together they fit a heap of 512 MB. */
  run: {
    bytes: 256 * MIB,
    /** The bytes that stay in memory as parsed JSON: everything but the JSON around each delta's text. */
    content: 32 * MIB,
    /** Frames, or reads from the network where those are more. */
    frames: 1_700_000,
  },
  jsonDepth: 100,
  harEntries: 20_000,
  /** How much is kept of a body that passed a limit, or was still arriving when the run stopped. */
  keptBytes: 64 * 1024,
  /** A run gives up after this many requests that passed a limit or kept getting a gateway's error. */
  hits: 6,
  /** How long to read on after the terminal frame, to see what should not be there. */
  afterEndMs: 1000,
} as const;

const LOOP = "No real answer is so large: look for a loop in the server, or leave the case out with --skip";
const SPLIT = "Split the run with --api or --only";

/** The message for each limit, with its remedy. */
export const PAST_LIMIT = {
  body: `the body passed the size limit of ${inMib(LIMITS.bodyBytes)}, after decompression. ${LOOP}`,
  frames: `the stream passed the limit of ${LIMITS.frames} frames. ${LOOP}`,
  depth: `JSON passed the depth limit of ${LIMITS.jsonDepth} levels. ${LOOP}`,
  run: {
    bytes: `the run's responses together passed the size limit of ${inMib(LIMITS.run.bytes)}. ${SPLIT}`,
    content: `the run's text and payloads together passed the size limit of ${inMib(LIMITS.run.content)}. ${SPLIT}`,
    frames: `the run's streams together passed the limit of ${LIMITS.run.frames} frames. ${SPLIT}`,
  },
};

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
