import { describeEnding, type Exchange, isPaid } from "../model/exchange.ts";
import type { Recording } from "../model/recording.ts";
import type { ExchangeView, FrameView, Result, StreamTiming } from "../model/report.ts";
import { longestGap, responseText, streamOf } from "../wire/read.ts";
import { curlCommand } from "./shell-lines.ts";

const LONGEST_BODY = 2000;
const LONGEST_FRAME = 400;
/** Frames shown at each end of a long stream, and on each side of a bad one. */
const SHOWN = { atEnds: 15, around: 3 };

function shortened(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}… (${text.length} characters)` : text;
}

/** The exchanges that findings point to. */
export function exchangeViews(recording: Recording, results: Result[]): ExchangeView[] {
  const findings = results.flatMap((result) => result.findings);
  return recording.exchanges.flatMap((exchange) => {
    const own = findings.filter((finding) => finding.exchange === exchange.id);
    const badFrames = own.flatMap(({ frame }) => frame ?? []);
    return own.length > 0 ? [viewOf(exchange, recording, badFrames)] : [];
  });
}

export function viewOf(exchange: Exchange, recording: Recording, badFrames: number[] = []): ExchangeView {
  const { id, intent, request, response, ending, sentAt, bodyOnly } = exchange;
  const frames = frameViews(exchange, badFrames);
  const view = { id, label: intent.label, ending: describeEnding(ending), frames };
  if (bodyOnly) return view;
  return {
    ...view,
    startedAt: new Date(Date.parse(recording.startedAt) + sentAt).toISOString(),
    requestId: response?.headers["x-vera-request-id"],
    threadId: response?.headers["x-thread-id"],
    request: { ...request, body: request.body && shortened(request.body, LONGEST_BODY) },
    response: response && {
      status: response.status,
      headers: response.headers,
      body: frames ? undefined : shortened(responseText(exchange), LONGEST_BODY),
    },
    curl: curlCommand(exchange, recording.headerNames),
  };
}

function frameViews(exchange: Exchange, badFrames: number[]): FrameView[] | undefined {
  const frames = streamOf(exchange)?.frames;
  if (!frames?.length) return undefined;
  const shown = (number: number): boolean =>
    number <= SHOWN.atEnds ||
    number > frames.length - SHOWN.atEnds ||
    badFrames.some((bad) => Math.abs(bad - number) <= SHOWN.around);
  return frames
    .filter(({ number }) => shown(number))
    .map(({ number, at, type = "(no type)", data }) => ({
      number,
      atMs: exchange.bodyOnly ? undefined : Math.round(at - exchange.sentAt),
      type: shortened(type, 40),
      data: shortened(data, LONGEST_FRAME),
    }));
}

/** The timing of each streamed answer that was read, and not just hung up on. */
export function streamTimings({ exchanges }: Recording): StreamTiming[] {
  return exchanges.flatMap((exchange) => {
    const frames = streamOf(exchange)?.frames;
    if (!frames || exchange.bodyOnly || !isPaid(exchange) || exchange.ending.kind === "hung-up") return [];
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
