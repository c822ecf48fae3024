import { APIS, type Api, LANES, type Lane } from "../model/api/terms.ts";
import type { LaneTiming, Spread, StreamTiming } from "../model/reports/report.ts";
import { type Exchange, isPaid } from "../model/runs/exchange.ts";
import type { Recording } from "../model/runs/recording.ts";
import { longestGap, streamOf } from "../wire/read.ts";
import { isAnswered } from "./fates.ts";

type AnswerTiming = { api: Api; lane: Lane; firstTextMs?: number; totalMs: number };

function isTimed(exchange: Exchange): boolean {
  return isPaid(exchange) && !exchange.bodyOnly && !exchange.untimed && exchange.ending.kind !== "hung-up";
}

/** The timing of each streamed answer that was read, and not just hung up on. */
export function streamTimings({ exchanges }: Pick<Recording, "exchanges">): StreamTiming[] {
  return exchanges.filter(isTimed).flatMap((exchange) => {
    const frames = streamOf(exchange)?.frames;
    if (!frames) return [];
    const { id, api, intent, response, ending, sentAt } = exchange;
    const since = (at: number | undefined): number | undefined => at && Math.round(at - sentAt);
    return {
      exchange: id,
      api,
      label: intent.label,
      requestId: response?.headers["x-vera-request-id"],
      frames: frames.length,
      firstFrameMs: since(frames[0]?.at),
      firstTextMs: since(frames.find(({ type }) => type === "text-delta")?.at),
      longestGapMs: Math.round(longestGap(exchange)),
      totalMs: since((ending.kind === "complete" && frames.at(-1)?.at) || ending.at) ?? 0,
    };
  });
}

/** Refusals and broken streams end early, and would make a server look quick, so they are left out. */
export function laneTimings({ exchanges }: Pick<Recording, "exchanges">): LaneTiming[] {
  return byLane(
    exchanges
      .filter((it) => isTimed(it) && isAnswered(it))
      .map((exchange): AnswerTiming => {
        const [stream] = streamTimings({ exchanges: [exchange] });
        const totalMs = Math.round(exchange.ending.at - exchange.sentAt);
        return stream
          ? { ...stream, lane: "streamed" }
          : { api: exchange.api, lane: "json", firstTextMs: totalMs, totalMs };
      }),
  );
}

function byLane(answers: AnswerTiming[]): LaneTiming[] {
  return APIS.flatMap((api) =>
    LANES.flatMap((lane) => {
      const own = answers.filter((it) => it.api === api && it.lane === lane);
      const end = spreadOf(own.map(({ totalMs }) => totalMs));
      const firstText = spreadOf(own.flatMap(({ firstTextMs }) => firstTextMs ?? []));
      return end ? { api, lane, answers: own.length, firstText, end } : [];
    }),
  );
}

function spreadOf(times: number[]): Spread | undefined {
  const sorted = times.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const [low, high, worstMs] = [Math.floor(middle), Math.ceil(middle), -1].map((at) => sorted.at(at));
  return worstMs === undefined
    ? undefined
    : { medianMs: Math.round(((low ?? 0) + (high ?? 0)) / 2), worstMs };
}
