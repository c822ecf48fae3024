import { basename } from "node:path";
import { dig, isObject, parseJson } from "../lib/basics/json.ts";
import { explaining } from "../lib/basics/setup-error.ts";
import { counted } from "../lib/basics/text.ts";
import { API } from "../lib/model/api/apis.ts";
import { APIS } from "../lib/model/api/terms.ts";
import type { Report } from "../lib/model/reports/report.ts";
import type { Recording, Scope } from "../lib/model/runs/recording.ts";
import { parseHar } from "../lib/recording/har.ts";
import { HAR_LIMIT_MIB, type HarParts, splitHar } from "../lib/recording/split-har.ts";
import { newestRecording } from "../lib/report/folder/runs.ts";
import type { Context } from "../lib/run/probe.ts";
import { readUserFile } from "../lib/system/files.ts";
import { readForeignHar } from "../lib/traffic/foreign-har.ts";
import { readSavedAnswer } from "../lib/traffic/saved-answer.ts";
import { conversationOf, type Overheard } from "../lib/wire/route.ts";
import { catalogue } from "../suites/catalogue.ts";
import { finish } from "./job/finish.ts";
import { start } from "./job/job.ts";
import { type RunOptions, resolveOptions } from "./job/options.ts";
import { type TrafficFacts, TrafficJudge, type TrafficOrigin, takeBatch, trafficChecks } from "./traffic.ts";

/** What a file holds, when it is traffic that the suite did not send. */
interface TrafficFile extends Partial<Pick<Recording, "scope" | "blockers">> {
  origin: TrafficOrigin;
  exchanges: Overheard[];
  /** What the file says of itself. */
  facts: Partial<TrafficFacts>;
}

/** Judges a HAR, a saved stream or a saved JSON answer, with no network. A folder stands for its newest run. */
export async function judgeFile(named: string, given: RunOptions): Promise<Report> {
  const file = newestRecording(named) ?? named;
  const options = resolveOptions(given, { seed: 0 });
  const job = await start("judge", options, (context) => {
    const read = readFile(file, context);
    // An option that is given replaces the recorded one.
    const given = Object.entries(options.scope).filter(
      ([name]) => options[name as keyof RunOptions] !== undefined,
    );
    const scope: Scope = { ...(read.scope ?? options.scope), ...Object.fromEntries(given) };
    const checks =
      "origin" in read
        ? trafficChecks({ ...context, scope }, read.origin)
        : catalogue({ ...context, scope }).checks;
    const held = scope.apis.filter((api) => read.exchanges.some((it) => it.api === api));
    const known = "origin" in read ? { apis: held } : { recordedScope: read.scope };
    return { read, scope, checks, ...known, free: { input: file } };
  });
  const { read, scope } = job;
  if (!("origin" in read)) return finish(job, { ...read, scope });

  const { origin, exchanges, blockers = [], facts } = read;
  const own = { target: basename(file), targetArguments: ["judge", file] };
  const traffic = new TrafficJudge(job, origin, { ...own, ...facts });
  for (const blocker of blockers) traffic.blockers.add(blocker);
  const heard = asTheyEnded(exchanges);
  const durationMs = Math.round(heard.at(-1)?.exchange.ending.at ?? 0);
  while (heard.length > 0)
    traffic.add(takeBatch(heard, ({ exchange }) => exchange.response?.body.length ?? 0));
  return traffic.finish(durationMs);
}

/**
 * The exchanges in the order that the proxy would have judged them. Each waits while another of its conversation is
 * still open.
 */
function asTheyEnded(exchanges: Overheard[]): { exchange: Overheard; waits: boolean }[] {
  const firstOpen = new Map<string | undefined, number>();
  const lastFirst = exchanges
    .toSorted((a, b) => b.ending.at - a.ending.at || b.id - a.id)
    .map((exchange) => {
      const id = conversationOf(exchange.api, exchange.request, exchange.response?.headers);
      const opened = firstOpen.get(id) ?? Number.POSITIVE_INFINITY;
      firstOpen.set(id, Math.min(opened, exchange.sentAt));
      return { exchange, waits: id !== undefined && opened < exchange.ending.at };
    });
  return lastFirst.reverse();
}

function readFile(file: string, context: Context): Recording | TrafficFile {
  const bytes = readUserFile(file, "the recording", HAR_LIMIT_MIB);
  return explaining(`Cannot judge ${file}`, () => {
    const isJson = /^\s*[{[]/.test(new TextDecoder().decode(bytes.subarray(0, 1000)));
    const parts = isJson ? splitHar(bytes) : undefined;
    const log = parts && dig(parseJson(parts.outline), "log");
    if (parts && isObject(log))
      return log._vera === undefined ? fromOthers(parts) : fromOurs(parseHar(parts));
    const exchange = readSavedAnswer(bytes, context.contract, context.scope.apis);
    const targetArguments = ["judge", file, "--api", exchange.api];
    return { origin: { source: "file" }, exchanges: [exchange], facts: { targetArguments } };
  });
}

function fromOthers(parts: HarParts): TrafficFile {
  const { exchanges, startedAt } = readForeignHar(parts);
  if (exchanges.length > 0) return { origin: { source: "file" }, exchanges, facts: { startedAt } };
  const paths = APIS.flatMap((api) => [API[api].path, API[api].resume.path("ID")]);
  const entries =
    parts.entries.length === 1 ? "its one entry is not" : `none of its ${parts.entries.length} entries is`;
  throw new Error(
    `it is a HAR, but ${entries} a call to Vera's API. Looked for a URL that ends in ${paths.join(", ")}`,
  );
}

function fromOurs(recording: Recording): Recording | TrafficFile {
  const { command, traffic, runId, startedAt, target, mock, blockers } = recording;
  if (command !== "client" && !traffic) return recording;
  if (traffic?.blanked)
    throw new Error(
      `its questions and answers were blanked after judging, so it cannot be judged again. Read the report beside it, or run ${command} with --keep-text`,
    );
  // A client test's filters name checks that need the client's command, so they are dropped.
  const scope = traffic ? recording.scope : { ...recording.scope, topics: [], only: [], skip: [] };
  const exchanges = recording.exchanges.map(({ intent, ...rest }) => ({
    ...rest,
    caller: intent.caller,
  }));
  const facts = { runId, startedAt, target, mock };
  const origin = { source: traffic?.source ?? "client", scenarios: traffic?.scenarios } as const;
  const read: TrafficFile = { origin, exchanges, facts, scope, blockers };
  if (!traffic?.omitted) return read;
  const gap = `The recording has only examples, and lacks ${counted(traffic.omitted, "exchange")}.`;
  return { ...read, blockers: [...blockers, gap] };
}
