import { isAnswered } from "../../lib/judge/fates.ts";
import { viewOf } from "../../lib/judge/views.ts";
import { API } from "../../lib/model/apis.ts";
import type { Exchange } from "../../lib/model/exchange.ts";
import { matches } from "../../lib/model/glob.ts";
import type { Recording } from "../../lib/model/recording.ts";
import type { Report } from "../../lib/model/report.ts";
import type { TargetError } from "../../lib/model/setup-error.ts";
import { APIS, type Api } from "../../lib/model/terms.ts";
import { counted, duration } from "../../lib/model/text.ts";
import { isLeftOut } from "../../lib/model/unseen.ts";
import { breached, requestLine } from "../../lib/report/breaches.ts";
import type { Checklist, Item } from "../../lib/report/checklist.ts";
import { headline } from "../../lib/report/headline.ts";
import { runFacts } from "../../lib/report/summary.ts";
import type { Context } from "../../lib/run/probe.ts";
import { keyHas } from "../v3/requests/entitlements.ts";
import { apisUsed, clientItem } from "./client-item.ts";
import { type ChecklistTopic, checklistTopics, dutiesFor } from "./topics.ts";

const KEY_WORKS = "Your key works from this network";
const MOST_QUOTES = 2;
const UNSKIP = {
  who: "you",
  what: "Nothing, if you do not rely on this. To test it, run onboard without --skip.",
};
const ENABLE_V3 = { who: "Vera", what: "Ask Vera to enable v3 for this key." };

export interface Onboarding {
  context: Context;
  recording: Recording;
  report: Report;
  /** The key is not enabled for v3, and whether the partner said that it should be. */
  withoutV3?: "expected" | "unexpected";
  client?: Report;
}

export function makeChecklist(run: Onboarding): Checklist {
  const { context, recording, report } = run;
  const v3 = recording.exchanges.filter(({ api }) => api === "v3");
  const topics = checklistTopics(context.contract).filter(
    ({ api, tool }) =>
      report.scope.apis.includes(api) &&
      !(API[api].entitlements && run.withoutV3) &&
      !(tool && keyHas(tool, v3) === false),
  );
  const tested = [
    ...accessItems(run, v3),
    ...topics.map((topic) => topicItem(run, topic)),
    clientItem(run.client, report.scope.apis),
  ];
  const used = apisUsed(report.scope.apis, run.client);
  const toConfirm = dutiesFor(used);
  const count = (state: Item["state"]): number => tested.filter((item) => item.state === state).length;
  const ready = count("crossed") === 0 && report.blockers.length === 0;
  const { limits, unlock } = headline(report);
  const lead = ready ? `Ready for ${used.join(" and ")}, as far as was seen` : "Not ready";
  const counts = `${count("ticked")} ticked, ${count("crossed")} crossed, ${count("open")} open`;
  return {
    unlock,
    runId: report.runId,
    ready,
    headline: `${lead}: ${counts}, and ${toConfirm.length} for a person to confirm${limits}.`,
    facts: [...runFacts(report), ...report.blockers.map((it): [string, string] => ["blocked", it])],
    tested,
    toConfirm,
  };
}

/** The checklist of a run that could not begin. */
export function blockedChecklist(
  runId: string,
  target: string,
  apis: Api[],
  { blame, message }: TargetError,
): Checklist {
  const next = {
    network: { who: "your network team", what: "Let this machine reach the host, then run onboard again." },
    url: { who: "you", what: "Check the base URL that Vera gave you, then run onboard again." },
    key: {
      who: "you, then Vera",
      what: "Copy the key again. If it is still refused, ask Vera for a new one.",
    },
  }[blame];
  return {
    runId,
    ready: false,
    headline: "Not ready: the API could not be used, so nothing else was tested.",
    facts: [
      ["target", target],
      ["run", `${runId}, ended ${new Date().toISOString()}`],
    ],
    tested: [{ title: KEY_WORKS, state: "crossed", evidence: [message], next }],
    // Unless --api names one, nobody knows yet which APIs the key has.
    toConfirm: dutiesFor(apis.length === 1 ? apis : []),
  };
}

/** The next step for an item that was not seen. */
function whenOpen({ withoutV3, report: { blockers } }: Onboarding): Item["next"] {
  if (withoutV3 === "unexpected") return ENABLE_V3;
  if (blockers.length === 0) return { who: "you", what: "Run onboard again. If this stays open, ask Vera." };
  const what = `${blockers[0]} Try from outside your network. If that works, a proxy is the cause; if not, tell Vera.`;
  return { who: "your network team, then Vera", what };
}

function quote({ recording, report }: Onboarding, exchange: Exchange): string {
  const timing = report.streams.find((stream) => stream.exchange === exchange.id);
  const text = timing?.firstTextMs === undefined ? "" : `first text after ${duration(timing.firstTextMs)}, `;
  const took = duration(timing?.totalMs ?? exchange.ending.at - exchange.sentAt);
  const request = requestLine(viewOf(exchange, recording));
  return `${exchange.intent.label}: ${exchange.response?.status}, ${text}done in ${took} (request ${request})`;
}

function accessItems(run: Onboarding, v3: Exchange[]): Item[] {
  const { context, recording, withoutV3 } = run;
  const first = (api: Api): Exchange[] =>
    recording.exchanges.filter((it) => it.api === api && isAnswered(it)).slice(0, 1);
  const answered = APIS.filter((api) => first(api).length > 0);
  const named = (names: string[]): string => names.join(", ") || "none";
  const apis: Item = {
    title: `The APIs that your key has: ${named(answered)}`,
    state:
      withoutV3 === "unexpected"
        ? "crossed"
        : answered.length === recording.scope.apis.length
          ? "ticked"
          : "open",
    evidence: [
      ...answered.flatMap(first).map((it) => `${it.api}, ${quote(run, it)}`),
      ...(withoutV3 ? ["v3 answered 403 access_not_enabled, so v3 and its tools were not tested."] : []),
    ],
    next: whenOpen(run),
  };
  const key: Item = {
    title: KEY_WORKS,
    state: answered.length > 0 ? "ticked" : "open",
    evidence: [
      `${counted(recording.exchanges.filter(isAnswered).length, "question")} answered by ${recording.target}`,
    ],
    next: whenOpen(run),
  };
  if (withoutV3 || !recording.scope.apis.includes("v3")) return [key, apis];

  const ids = context.contract.v3.tools.map(({ id }) => id);
  const [has = [], lacks = [], unknown = []] = [true, false, undefined].map((it) =>
    ids.filter((id) => keyHas(id, v3) === it),
  );
  const expected = context.scope.tools;
  const missing = lacks.filter((id) => expected?.includes(id));
  const lines = {
    "Answered when enabled": has,
    "Refused with 403": lacks,
    "Not seen": unknown,
    "Listed in --tools but refused": missing,
    "Beyond --tools": has.filter((id) => expected && !expected.includes(id)),
  };
  const tools: Item = {
    title: `The tools that your key has: ${named(has)}`,
    state: missing.length > 0 ? "crossed" : unknown.length > 0 ? "open" : "ticked",
    evidence: Object.entries(lines).flatMap(([what, list]) =>
      list.length > 0 ? `${what}: ${named(list)}` : [],
    ),
    next:
      missing.length > 0 ? { who: "Vera", what: `Ask Vera to provision ${named(missing)}.` } : whenOpen(run),
  };
  return [key, apis, tools];
}

function topicItem(
  run: Onboarding,
  { api, title, shownBy, alsoChecks = [], quotes, next }: ChecklistTopic,
): Item {
  const { report, recording } = run;
  const wrong = breached(report).filter(({ id }) => matches(id, [...shownBy, ...alsoChecks]));
  // Behind a gateway that adds the key, a wrong one is nothing that the partner can meet.
  const unseen = report.results.filter(
    ({ id, why }) => matches(id, shownBy) && why && !isLeftOut(why, "keyless"),
  );
  const skipped = unseen.length > 0 && unseen.every(({ why }) => isLeftOut(why, "skip"));
  const crossed = wrong.some(({ status }) => status === "fail");
  const quoted = recording.exchanges.filter((exchange) => exchange.api === api && quotes(exchange));
  const blamed = recording.exchanges.filter(({ id }) =>
    wrong.some(({ findings }) => findings[0]?.exchange === id),
  );
  return {
    title,
    state: crossed ? "crossed" : unseen.length > 0 ? "open" : "ticked",
    evidence: [
      ...wrong.map(({ id, status, message }) => `${status === "warn" ? "Warning, " : ""}${id}: ${message}`),
      ...unseen.map(({ id, message }) => `${id} was not seen. ${message}`),
      ...[...new Set([...blamed, ...quoted])].slice(0, MOST_QUOTES).map((exchange) => quote(run, exchange)),
    ],
    next: crossed ? next : skipped ? UNSKIP : whenOpen(run),
  };
}
