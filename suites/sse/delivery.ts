import type { Glob, ProbeId } from "../../lib/model/api/ids.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import { THRESHOLDS } from "../../lib/model/api/thresholds.ts";
import type { Evidence, Subject } from "../../lib/model/checks/check.ts";
import { unseen } from "../../lib/model/checks/outcome.ts";
import { named } from "../../lib/model/checks/quote.ts";
import type { Frame } from "../../lib/model/runs/exchange.ts";
import { longestGap } from "../../lib/wire/read.ts";
import { type Answer, ofType, streams, wholeStreams } from "../shared/subjects/answer.ts";
import { freeRequestMs } from "../shared/subjects/threads.ts";
import { reference, type Section, withUsual } from "../shared/topic.ts";

/** About the smallest buffer that a proxy fills before it passes anything on. */
const BUFFER_BYTES = 3500;
/** Fewer frames than this may well be written together. */
const BURST = 5;
/** The share of the idle timeout from which a silence warns. */
const NEAR = 0.8;

/** The probes that ask for a stream with compression. */
const COMPRESSED: Record<Api, Glob<ProbeId>> = { v3: "v3.ask.tool.*", v2: "v2.ask.gzip" };

const isTimed = ({ exchange }: Subject): boolean => !exchange.bodyOnly && !exchange.untimed;
const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

const timedStreams = wholeStreams.where(isTimed, "no complete stream had arrival times");
const textOf = ({ frames }: Answer): Frame[] => ofType(frames, "text-delta");
const spreadOf = (frames: Frame[]): number => (frames.at(-1)?.at ?? 0) - (frames[0]?.at ?? 0);
const encodingOf = ({ headers }: Answer): string =>
  headers["content-encoding"] ? named(headers["content-encoding"]) : "none";

/** Text that came late and all at once: in a first delivery with much of the stream, or all of it in the last. */
function heldBack(stream: Answer, evidence: Evidence): { frames: number; waitMs: number } | undefined {
  const { frames, exchange } = stream;
  const near = (to: Frame | undefined): Frame[] =>
    frames.filter(({ at }) => Math.abs(at - (to?.at ?? 0)) <= THRESHOLDS.togetherMs);
  const [first, last] = [near(frames[0]), near(frames.at(-1))];
  const bytes = first.reduce((sum, { data }) => sum + data.length + "data: \n\n".length, 0);
  const text = textOf(stream);
  const [opening] = text;
  if (!opening) return undefined;
  const isEarly =
    first.includes(opening) &&
    first.length >= BURST &&
    (first.length >= frames.length / 2 || bytes >= BUFFER_BYTES);
  if (!isEarly && !(last.includes(opening) && text.length >= BURST)) return undefined;
  const waitMs = opening.at - exchange.sentAt;
  const isLate = waitMs >= Math.min(THRESHOLDS.lateMs, THRESHOLDS.spreadMs + 2 * freeRequestMs(evidence));
  return isLate ? { frames: (isEarly ? first : last).length, waitMs } : undefined;
}

/** Whether the text kept coming for a fair share of the stream's own length. */
function isLive(stream: Answer): boolean {
  const { frames, exchange } = stream;
  const length = (frames.at(-1)?.at ?? 0) - exchange.sentAt;
  return spreadOf(frames) >= THRESHOLDS.spreadMs && spreadOf(textOf(stream)) >= THRESHOLDS.liveShare * length;
}

/** How streams arrive. The documents promise no timing, so these only warn. */
export const delivery: Section = ({ scope }, api) => {
  // One stream asked for without compression, and one with.
  const { should } = withUsual({
    source: `${reference(api, "response 200")}; timing is customary`,
    probes: [`${api}.ask.plain`, COMPRESSED[api]],
  });
  return [
    should(`${api}.stream.live`, {
      statement:
        "A stream arrives as it is made, with and without compression, and is not held back on the way",
      over: timedStreams,
      cases: [true, false].map((offers) => ({
        name: `a stream ${offers ? "with" : "without"} compression offered`,
        is: ({ exchange }) => "accept-encoding" in exchange.request.headers === offers,
      })),
      test(stream, evidence) {
        const { frames, exchange } = stream;
        const burst = heldBack(stream, evidence);
        if (!burst)
          return isLive(stream) ? undefined : unseen("the answers were too short or too fast to tell");
        // A short wait may be a stall of the network or of the suite, unless it happens every time.
        const alike = timedStreams
          .in(evidence)
          .filter((it) => encodingOf(it) === encodingOf(stream) && textOf(it).length >= BURST);
        const isAlways = alike.length > 1 && alike.every((it) => heldBack(it, evidence));
        if (burst.waitMs < THRESHOLDS.lateMs && !isAlways) return unseen("the answers were too fast to tell");
        const encoding = encodingOf(stream);
        const when = `${seconds(burst.waitMs)} after the request, the last at ${seconds((frames.at(-1)?.at ?? 0) - exchange.sentAt)}`;
        return {
          path: `content-encoding ${encoding}`,
          message: `${burst.frames} of ${frames.length} frames arrived together, ${when} (content encoding: ${encoding}); the server or a proxy is buffering`,
        };
      },
    }),

    should(`${api}.stream.no-long-silence`, {
      statement: "A stream is never silent for nearly as long as proxies allow (--idle-timeout)",
      over: streams.where(isTimed, "no stream had arrival times"),
      test({ exchange }) {
        const gap = longestGap(exchange);
        if (gap < NEAR * scope.idleTimeout * 1000) return undefined;
        return `the stream was silent for ${seconds(gap)}, and a proxy may cut it after ${scope.idleTimeout} s; SSE comments would keep it open`;
      },
    }),
  ];
};
