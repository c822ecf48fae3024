import { setImmediate, setTimeout } from "node:timers/promises";
import { messageOf, SetupError } from "../lib/basics/setup-error.ts";
import { counted } from "../lib/basics/text.ts";
import type { Report } from "../lib/model/reports/report.ts";
import { decoded } from "../lib/traffic/decode.ts";
import type { Copy } from "../lib/traffic/relay/copier.ts";
import { startRelay } from "../lib/traffic/relay/relay.ts";
import { isLoopback } from "../lib/wire/connection/network.ts";
import { type Job, start } from "./job/job.ts";
import { type RunOptions, resolveOptions } from "./job/options.ts";
import { targetOf } from "./job/target.ts";
import { type RunningMock, type StartMockOptions, startMockOf } from "./mock.ts";
import { type News, TrafficJudge, type TrafficOrigin, takeBatch, trafficChecks } from "./traffic.ts";

export interface ProxyOptions
  extends RunOptions,
    Pick<StartMockOptions, "port" | "host" | "answerMs" | "firstTextMs" | "stubs" | "replay"> {
  onListening?(url: string, target: string, mock?: RunningMock): void;
  /** Given each breach once, when it is first seen. */
  onNews?(news: News): void;
}

/**
 * Judging waits for a 50 ms pause in traffic, up to 20 times, so that it does not delay streams that are ending
 * together.
 */
const LULL = { ms: 50, tries: 20 };
/** How long judging goes on once the proxy is told to stop. A supervisor may kill it after five seconds. */
const LAST_JUDGING_MS = 3000;

/** Passes traffic to the target and judges both sides of it, until the signal or the deadline. */
export async function proxy(given: ProxyOptions): Promise<Report> {
  const { port, host, onListening, onNews, ...rest } = given;
  const options = resolveOptions(given, { seed: 0 });
  // The callers bring their own keys.
  const target = targetOf({ ...options, keys: {} });
  const scenarios = [given.scenario ?? []].flat();
  const origin: TrafficOrigin = { source: "proxy", scenarios: scenarios.length > 0 ? scenarios : undefined };
  const job = await start("proxy", options, (it) => ({ checks: trafficChecks(it, origin), free: {} }));
  const { control } = job;
  const mock = options.mock ? await startMockOf(job.contract, rest) : undefined;
  const traffic = new TrafficJudge(job, origin, { target: target.baseUrl, mock: options.mock || undefined });

  const queue: Copy[] = [];
  let judging: Promise<void> | undefined;
  let judgeUntil = Number.POSITIVE_INFINITY;
  const { headers, direct, certificate } = target;
  const baseUrl = mock?.url ?? target.baseUrl;
  const clockStart = control.clock.now() - control.now();
  const relay = await startRelay(
    { host, port, baseUrl, headers, direct, certificate, clockStart },
    (copy) => {
      queue.push(copy);
      judging ??= judgeQueue();
    },
  ).catch(async (error: unknown) => {
    await mock?.close();
    throw error;
  });

  const unreachable = new Set<string | undefined>();
  async function judgeQueue(): Promise<void> {
    for (let [tries, length] = [0, -1]; tries < LULL.tries && queue.length !== length; tries++) {
      length = queue.length;
      await setTimeout(LULL.ms);
    }
    while (queue.length > 0 && control.now() < judgeUntil) {
      const copies = takeBatch(queue, ({ size }) => size);
      await judgeBatch(copies).catch(() =>
        traffic.blockers.add("Some exchanges were not judged, because of a bug in the suite."),
      );
      relay.release(copies.reduce((sum, { size }) => sum + size, 0));
      await setImmediate();
    }
    judging = undefined;
  }
  async function judgeBatch(copies: Copy[]): Promise<void> {
    const heard = [];
    for (const { exchange, waits } of copies) {
      const { kind, detail } = exchange.ending;
      if (kind === "unreachable" && !unreachable.has(detail)) {
        unreachable.add(detail);
        options.onNotice?.(`Cannot reach ${target.baseUrl}, so callers get 502: ${detail}.`);
      }
      heard.push({ exchange: await decoded(exchange), waits });
    }
    for (const news of traffic.add(heard)) onNews?.(news);
  }

  const isItself = isLoopback(baseUrl) && new URL(baseUrl).port === new URL(relay.url).port;
  if (control.signal.aborted || isItself) relay.stop();
  else {
    control.signal.addEventListener("abort", () => {
      judgeUntil = control.now() + LAST_JUDGING_MS;
      relay.stop();
    });
    traffic.begin();
    for (const line of announcement(job)) options.onNotice?.(line);
    onListening?.(relay.url, target.baseUrl, mock);
  }
  const missed = await relay.ended.catch((error: unknown) => {
    job.flaws.push(`The proxy stopped because of a bug in the suite; please report it: ${messageOf(error)}`);
    return 0;
  });
  await mock?.close();
  if (isItself)
    throw new SetupError(`${baseUrl} is the proxy's own address. Give --base-url the server behind it.`);
  if (options.deadline && !options.signal?.aborted && control.signal.aborted)
    options.onNotice?.(`The proxy has stopped, at its --deadline of ${options.deadline} s.`);
  await judging;
  const unjudged = missed + queue.length;
  if (unjudged > 0)
    traffic.blockers.add(
      `${counted(unjudged, "exchange")} went through without being judged: too large, or arriving faster than the suite could judge.`,
    );
  // A signal or the deadline is how a proxy ends, so neither cuts it short.
  return traffic.finish(control.end().durationMs);
}

/** When the proxy will stop, and what it keeps. */
function announcement({ options: { deadline, keepText }, out }: Job): string[] {
  const stops = deadline
    ? `after ${deadline} s (--deadline), or on Ctrl+C or SIGTERM`
    : "only on Ctrl+C or SIGTERM";
  const keeps = keepText
    ? "questions and answers as they are (--keep-text), but no keys"
    : "shapes, statuses, ids and times, but no questions, answers or keys";
  return [`The proxy will stop ${stops}.`, ...(out?.run ? [`It keeps ${keeps}, in ${out.run}.`] : [])];
}
