// Cuts exchanges down to what a report shows.

import { shortened } from "../basics/text.ts";
import type { CoverageRow, ExchangeView, FrameView, Report, Result } from "../model/reports/report.ts";
import { describeEnding, type Exchange } from "../model/runs/exchange.ts";
import type { Recording } from "../model/runs/recording.ts";
import type { Privacy } from "../privacy/privacy.ts";
import { answerText, responseText, streamOf } from "../wire/read.ts";
import { excerptOf, strayOf } from "./evidence/excerpt.ts";
import { curlCommand } from "./shell-lines.ts";

const LONGEST_BODY = 1500;
/** Many times a real answer. */
const LONGEST_TEXT = 50_000;
const LONGEST_FRAME = { plain: 160, bad: 400 };
/** Rows shown at each end of a long stream, and frames on each side of a bad one. */
const SHOWN = { atEnds: 15, around: 1 };
/** A pause this long starts a new row, so that it shows. */
const SILENCE_MS = 2000;

const requestIdOf = ({ response }: Exchange): string | undefined => response?.headers["x-vera-request-id"];

/** The results with an excerpt at each fault, and the exchanges that they and the coverage point to, or that have a request id. */
export function withEvidence(
  recording: Recording,
  results: Result[],
  coverage: CoverageRow[] | undefined,
  privacy: Privacy,
): Pick<Report, "results" | "exchanges"> {
  const byId = new Map<number | undefined, Exchange>(recording.exchanges.map((it) => [it.id, it]));
  const shown = results.map((result) => ({
    ...result,
    findings: result.findings.map((finding) => {
      const exchange = byId.get(finding.exchange);
      return { ...finding, excerpt: exchange && excerptOf(finding, privacy.copyOf(exchange)) };
    }),
  }));
  const findings = shown.flatMap((result) => result.findings);
  const wanted = citedIds(results, coverage);
  const badFrames = ({ id }: Exchange): number[] =>
    findings.flatMap(({ exchange, frame }) => (exchange === id && frame ? frame : []));
  const exchanges = recording.exchanges.filter((it) => wanted.has(it.id) || requestIdOf(it));
  return {
    results: shown,
    exchanges: exchanges.map((it) => viewOf(privacy.copyOf(it), recording, badFrames(it))),
  };
}

/** The ids of the exchanges that a report points to: findings' examples and steps, passes', the coverage's, and other breaches'. */
export function citedIds(results: Result[], coverage: CoverageRow[] = []): Set<number | undefined> {
  const findings = results.flatMap((result) => result.findings);
  const pointers = [...findings, ...findings.flatMap(({ steps = [] }) => steps)];
  return new Set([
    ...pointers.map(({ exchange }) => exchange),
    ...results.map(({ example }) => example),
    ...coverage.map(({ exchange }) => exchange),
    ...findings.flatMap(({ breaches }) => breaches.map(({ exchange }) => exchange)),
  ]);
}

export function viewOf(exchange: Exchange, recording: Recording, badFrames: number[] = []): ExchangeView {
  const { id, intent, request, response, ending, sentAt, bodyOnly } = exchange;
  const frames = frameViews(exchange, badFrames);
  const line = strayOf(exchange);
  const stray = line && { beforeFrame: line.frame, text: shortened(line.text, LONGEST_FRAME.bad) };
  const text = recording.traffic?.blanked
    ? undefined
    : shortened(answerText(exchange), LONGEST_TEXT) || undefined;
  const view = { id, label: intent.label, text, ending: describeEnding(ending), frames, stray };
  if (bodyOnly) return view;
  return {
    ...view,
    startedAt: new Date(Date.parse(recording.startedAt) + sentAt).toISOString(),
    durationMs: Math.round(ending.at - sentAt),
    requestId: requestIdOf(exchange),
    threadId: response?.headers["x-thread-id"],
    request: { ...request, body: request.body && shortened(request.body, LONGEST_BODY) },
    response: response && {
      status: response.status,
      headers: response.headers,
      body: frames ? undefined : shortened(responseText(exchange), LONGEST_BODY),
    },
    // Of traffic that we did not send, neither the key nor the whole request is known. A client test's mocks are gone.
    curl: recording.traffic || recording.command === "client" ? undefined : curlCommand(exchange, recording),
  };
}

/** A row for each frame, where one row stands for a run of frames of the same type. */
function frameViews(exchange: Exchange, badFrames: number[]): FrameView[] | undefined {
  const frames = streamOf(exchange)?.frames;
  if (!frames?.length) return undefined;
  const since = (at: number): number | undefined =>
    exchange.bodyOnly || exchange.untimed ? undefined : Math.round(at - exchange.sentAt);
  const nearBad = (number: number): boolean =>
    badFrames.some((bad) => Math.abs(bad - number) <= SHOWN.around);
  const starts = frames.filter(({ number, type, at }) => {
    const last = frames[number - 2];
    return (
      !last || last.type !== type || at - last.at >= SILENCE_MS || nearBad(number) || nearBad(last.number)
    );
  });
  return starts.flatMap(({ number, at, type = "(no type)", data }, row) => {
    if (row >= SHOWN.atEnds && row < starts.length - SHOWN.atEnds && !nearBad(number)) return [];
    const count = (starts[row + 1]?.number ?? frames.length + 1) - number - 1;
    return {
      number,
      atMs: since(at),
      type: shortened(type, 40),
      data: shortened(data, LONGEST_FRAME[badFrames.includes(number) ? "bad" : "plain"]),
      repeats: count > 0 ? { count, untilMs: since(frames[number + count - 1]?.at ?? at) } : undefined,
    };
  });
}
