// Draws a stream's frames, and a walk's steps, against time.

import { counted, duration } from "../../basics/text.ts";
import type { StepView } from "../../model/reports/finding.ts";
import type { ExchangeView, FrameView } from "../../model/reports/report.ts";
import { block, type Html, html } from "./page.ts";

/** Rows shown on each side of a fault. */
const AROUND = 2;

/** What to tint in a stream: frames by their numbers, the line that is no frame, or how it ended. */
export type Spotlight = (number | "stray" | "ending")[];

interface Row {
  number?: number;
  name: string;
  note?: string;
  fromMs?: number;
  untilMs?: number;
  bad: boolean;
  data?: string;
}

function bar(
  { fromMs, untilMs = fromMs, bad }: Pick<Row, "fromMs" | "untilMs" | "bad">,
  totalMs: number,
): Html {
  if (fromMs === undefined || untilMs === undefined) return html``;
  const [left, width] = [fromMs, untilMs - fromMs].map((ms) => Math.round((1000 * ms) / (totalMs || 1)) / 10);
  return html`<i class="${bad && "bad"}" style="left:${left}%;width:${width}%"></i>`;
}

function line(number: number | undefined, name: Html, bars: Html[], time: string, more?: Html): Html {
  return html`<span class="number">${number}</span><span class="name">${name}</span><span class="track">${bars}</span><span class="time">${time}</span>${more}`;
}

function rowsOf({ frames = [], stray, ending, durationMs }: ExchangeView, lit: Spotlight): Row[] {
  const frameRow = ({ number, type, atMs, repeats, data }: FrameView): Row => ({
    number,
    name: type,
    note: repeats && `× ${repeats.count + 1}`,
    fromMs: atMs,
    untilMs: repeats?.untilMs,
    bad: lit.includes(number),
    data,
  });
  const rows = frames.flatMap((frame, at) => {
    const last = frames[at - 1];
    const gap = frame.number - 1 - (last ? last.number + (last.repeats?.count ?? 0) : 0);
    return [
      ...(gap > 0 ? [{ name: `${counted(gap, "frame")} more, in exchanges.har`, bad: false }] : []),
      frameRow(frame),
    ];
  }) as Row[];
  if (stray) {
    const next = rows.findIndex(({ number = 0 }) => number >= stray.beforeFrame);
    const row = { name: "a line that is not a frame", bad: lit.includes("stray"), data: stray.text };
    rows.splice(next < 0 ? rows.length : next, 0, row);
  }
  const endMs = frames[0]?.atMs === undefined ? undefined : durationMs;
  return [...rows, { name: "end", note: ending, fromMs: endMs, bad: lit.includes("ending") }];
}

/** In full, every row and its data. Otherwise a line for the whole stream, and the rows around any fault. */
export function streamTimeline(view: ExchangeView, lit: Spotlight, inFull = false): Html {
  const rows = rowsOf(view, lit);
  const totalMs = Math.max(...rows.map(({ fromMs = 0, untilMs = fromMs }) => untilMs));
  const fault = rows.findIndex(({ bad }) => bad);
  const shown = inFull || fault < 0 ? rows : rows.slice(Math.max(0, fault - AROUND), fault + AROUND + 1);
  const last = view.frames?.at(-1);
  const count = counted((last?.number ?? 0) + (last?.repeats?.count ?? 0), "frame");
  const bars = rows.map((row) => bar(row, totalMs));
  const item = (row: Row): Html => {
    const { number, name, note, fromMs, bad, data } = row;
    const label = html`${bad ? html`<strong>${name}</strong>` : name} <span class="soft">${note}</span>`;
    const time = fromMs === undefined ? "" : duration(fromMs);
    const more = inFull && data !== undefined ? block(data) : undefined;
    return html`<li class="${bad && "bad"}">${line(number, label, [bar(row, totalMs)], time, more)}</li>`;
  };
  return html`<ol class="timeline"><li class="whole">${line(undefined, html`The stream: ${count}`, bars, totalMs ? duration(totalMs) : "")}</li>${shown.map(item)}</ol>`;
}

/** `faulty` is the exchange of the step that shows the fault. Its status is marked only if that is the fault. */
export function walkTimeline(steps: StepView[], faulty: number | undefined, isStatusWrong: boolean): Html {
  const totalMs = Math.max(...steps.map(({ endMs }) => endMs));
  const items = steps.map(({ exchange, label, status = "no reply", startMs, endMs }, at) => {
    const bad = exchange === faulty;
    const open = steps.slice(0, at).flatMap((earlier, number) => (earlier.endMs > startMs ? number + 1 : []));
    const name = html`<a href="#exchange-${exchange}" data-peek>${label}</a> → ${bad && isStatusWrong ? html`<mark>${status}</mark>` : status}
      ${open.length > 0 && html`<span class="tag">during step ${open.join(" and ")}</span>`}`;
    const bars = [bar({ fromMs: startMs, untilMs: endMs, bad }, totalMs)];
    return html`<li class="${bad && "bad"}">${line(at + 1, name, bars, duration(startMs))}</li>`;
  });
  return html`<ol class="timeline walk"><li class="whole">${line(undefined, html`The conversation: ${counted(steps.length, "step")}`, [], duration(totalMs))}</li>${items}</ol>`;
}
