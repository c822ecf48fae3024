import { counted, printable } from "../basics/text.ts";
import type { Progress } from "../model/reports/report.ts";

/** The least time between updates: a terminal's line is redrawn, but a log keeps every one. */
const INTERVAL_MS = { terminal: 80, log: 5000 };

export interface ProgressLine {
  update(progress: Progress): void;
  /** Leaves the cursor at the start of an empty line. */
  end(): void;
}

/** A log gets one line that grows, so that CI sees the job is alive. With `verbose`, it gets a line for each update. */
export function showProgress(stream: NodeJS.WriteStream, verbose = false): ProgressLine {
  const clear = "\r\u001b[K";
  let shownAt = Number.NEGATIVE_INFINITY;
  let event = "";
  let isOpen = false;
  return {
    update({ probesDone, probes, requests, answers, event: latest }) {
      event = latest ?? event;
      if (performance.now() - shownAt < INTERVAL_MS[stream.isTTY ? "terminal" : "log"]) return;
      shownAt = performance.now();
      const counts = `${counted(requests, "request")}, ${counted(answers, "answer")}`;
      const line = printable(`[${probesDone}/${probes}] ${counts}  ${event}`.trimEnd());
      if (stream.isTTY) stream.write(clear + line.slice(0, (stream.columns || 80) - 1));
      else stream.write(verbose ? `${line}\n` : isOpen ? "." : "Running.");
      isOpen = stream.isTTY || !verbose;
    },
    end() {
      if (isOpen) stream.write(stream.isTTY ? clear : "\n");
      isOpen = false;
    },
  };
}
