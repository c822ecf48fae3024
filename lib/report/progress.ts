import { counted, printable } from "../basics/text.ts";
import type { Progress } from "../model/reports/report.ts";

/** The least time between updates: a terminal's line is redrawn, but a log keeps every one. */
const INTERVAL_MS = { terminal: 80, log: 5000 };

export function showProgress(stream: NodeJS.WriteStream): { update(progress: Progress): void; end(): void } {
  const clear = "\r\u001b[K";
  let shownAt = Number.NEGATIVE_INFINITY;
  let event = "";
  return {
    update({ probesDone, probes, requests, answers, event: latest }) {
      event = latest ?? event;
      const due = performance.now() - shownAt >= INTERVAL_MS[stream.isTTY ? "terminal" : "log"];
      if (!due && !(latest && probesDone === probes)) return;
      shownAt = performance.now();
      const counts = `${counted(requests, "request")}, ${counted(answers, "answer")}`;
      const line = printable(`[${probesDone}/${probes}] ${counts}  ${event}`.trimEnd());
      stream.write(stream.isTTY ? clear + line.slice(0, (stream.columns || 80) - 1) : `${line}\n`);
    },
    end() {
      if (stream.isTTY) stream.write(clear);
    },
  };
}
