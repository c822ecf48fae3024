import type { Glob, ProbeId } from "../../lib/model/api/ids.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import { THRESHOLDS } from "../../lib/model/api/thresholds.ts";
import type { Subject } from "../../lib/model/checks/check.ts";
import { unseen } from "../../lib/model/checks/outcome.ts";
import { named } from "../../lib/model/checks/quote.ts";
import { longestGap } from "../../lib/wire/read.ts";
import { streams, wholeStreams } from "../shared/subjects/answer.ts";
import { reference, type Section, withUsual } from "../shared/topic.ts";

/** About the smallest buffer that a proxy fills before it passes anything on. */
const BUFFER_BYTES = 3500;
/** The share of the idle timeout from which a silence warns. */
const NEAR = 0.8;

/** The probes that ask for a stream with compression. */
const COMPRESSED: Record<Api, Glob<ProbeId>> = { v3: "v3.ask.tool.*", v2: "v2.ask.gzip" };

const isTimed = ({ exchange }: Subject): boolean => !exchange.bodyOnly && !exchange.untimed;
const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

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
      over: wholeStreams.where(isTimed, "no whole stream had arrival times"),
      cases: [true, false].map((offers) => ({
        name: `a stream ${offers ? "with" : "without"} compression offered`,
        is: ({ exchange }) => "accept-encoding" in exchange.request.headers === offers,
      })),
      test({ frames, headers, exchange }) {
        const [first, last] = [frames[0]?.at ?? 0, frames.at(-1)?.at ?? 0];
        const burst = frames.filter(({ at }) => at - first <= THRESHOLDS.togetherMs);
        const bytes = burst.reduce((sum, { data }) => sum + data.length + "data: \n\n".length, 0);
        const hasText = burst.some(({ type }) => type === "text-delta");
        const heldBack =
          hasText && burst.length >= 5 && (burst.length >= frames.length / 2 || bytes >= BUFFER_BYTES);
        if (!heldBack || first - exchange.sentAt < THRESHOLDS.lateMs) {
          return last - first >= THRESHOLDS.spreadMs
            ? undefined
            : unseen("the answers were too short or too fast to tell");
        }
        const encoding = headers["content-encoding"] ? named(headers["content-encoding"]) : "none";
        const when = `${seconds(first - exchange.sentAt)} after the request, the last at ${seconds(last - exchange.sentAt)}`;
        return {
          path: `content-encoding ${encoding}`,
          message: `${burst.length} of ${frames.length} frames arrived together, ${when} (content encoding: ${encoding}); the server or a proxy is buffering`,
        };
      },
    }),

    should(`${api}.stream.no-long-silence`, {
      statement: "A stream is never silent for nearly as long as proxies allow (--idle-timeout)",
      over: streams.where(isTimed, "no stream had arrival times"),
      test({ exchange }) {
        const gap = longestGap(exchange);
        if (gap < NEAR * scope.idleTimeout * 1000) return undefined;
        return `silent for ${seconds(gap)}, where a proxy may cut at ${scope.idleTimeout} s; SSE comments would keep it open`;
      },
    }),
  ];
};
