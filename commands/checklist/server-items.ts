// The checklist's items that the run itself settles: the key, its APIs and tools, and how answers arrive.

import { matches } from "../../lib/basics/glob.ts";
import { counted, duration } from "../../lib/basics/text.ts";
import { isAnswered } from "../../lib/judge/fates.ts";
import { viewOf } from "../../lib/judge/views.ts";
import { API } from "../../lib/model/api/apis.ts";
import { APIS, type Api, LANE_NAMES } from "../../lib/model/api/terms.ts";
import { isLeftOut } from "../../lib/model/checks/unseen.ts";
import { type Item, type NextStep, WARNING } from "../../lib/model/reports/checklist.ts";
import { hasMajorWarning } from "../../lib/model/reports/report.ts";
import type { Exchange } from "../../lib/model/runs/exchange.ts";
import { breached, requestLine } from "../../lib/report/breaches.ts";
import { laneOf } from "../../lib/wire/read.ts";
import { keyHas } from "../../suites/shared/subjects/keys.ts";
import { ENABLE_V3, type Onboarding, whenOpen } from "./next-steps.ts";
import { ASK_VERA, type ChecklistTopic, checklistTopics } from "./topics.ts";

export const KEY_WORKS = { id: "key", kind: "server", title: "Your key works from this network" } as const;
/** The most exchanges that an item quotes. */
const MOST_QUOTES = 2;
const UNSKIP: NextStep = {
  who: "you",
  what: "If you do not rely on this, tell Vera so. To test it, run onboard without --skip.",
};

const named = (names: string[]): string => names.join(", ") || "none";
const asEvidence = (lines: string[]): Item["evidence"] => lines.map((text) => ({ text }));

/** An item's status and title, by the first of its three titles that applies. The title names what is wrong. */
function standing(
  crossed: string | false,
  open: string | false,
  ticked: string,
): Pick<Item, "status" | "title"> {
  if (crossed) return { status: "crossed", title: crossed };
  return open ? { status: "open", title: open } : { status: "ticked", title: ticked };
}

export function serverItems(run: Onboarding): Item[] {
  const tools = toolsOf(run);
  const topics = checklistTopics(run.context.contract).filter(
    ({ api, tool }) =>
      run.report.scope.apis.includes(api) &&
      !(API[api].entitlements && run.withoutV3) &&
      !(tool && tools?.lacks.includes(tool)),
  );
  return [
    ...accessItems(run),
    ...(tools ? [toolsItem(run, tools)] : []),
    ...topics.map((topic) => topicItem(run, topic)),
    ...unfinishedItem(run),
  ];
}

type Tools = Record<"has" | "lacks" | "unknown", string[]>;

/** What the run showed of each of v3's tools. Undefined when v3 was not tested. */
export function toolsOf({ context, recording, withoutV3 }: Onboarding): Tools | undefined {
  if (withoutV3 || !recording.scope.apis.includes("v3")) return undefined;
  const v3 = recording.exchanges.filter(({ api }) => API[api].entitlements);
  const where = (shown: boolean | undefined): string[] =>
    context.contract.v3.tools.map(({ id }) => id).filter((id) => keyHas(id, v3) === shown);
  return { has: where(true), lacks: where(false), unknown: where(undefined) };
}

function quote({ recording, report }: Onboarding, exchange: Exchange): string {
  const timing = report.streams.find((stream) => stream.exchange === exchange.id);
  const text = timing?.firstTextMs === undefined ? "" : `first text after ${duration(timing.firstTextMs)}, `;
  const took = duration(timing?.totalMs ?? exchange.ending.at - exchange.sentAt);
  const request = requestLine(viewOf(exchange, recording));
  return `${exchange.intent.label}: ${exchange.response?.status}, ${text}done in ${took} (request ${request})`;
}

function accessItems(run: Onboarding): Item[] {
  const { recording, stated, withoutV3 } = run;
  const answers = recording.exchanges.filter((it) => it.operation === "chat" && isAnswered(it));
  const firsts = APIS.flatMap((api) => answers.find((it) => it.api === api) ?? []);
  const answered = firsts.map(({ api }) => api);
  const silent: Api[] = recording.scope.apis.filter((api) => !answered.includes(api));
  const untried = answered.flatMap((api) =>
    (stated.lanes[api] ?? [])
      .filter((lane) => !answers.some((it) => it.api === api && laneOf(it) === lane))
      .map((lane) => ({ api, words: `${api} (${LANE_NAMES[lane]})` })),
  );
  const next = whenOpen(run, [...silent, ...untried.map(({ api }) => api)]);
  const lacksV3 = withoutV3 === "unexpected";
  const unanswered = [...silent, ...untried.map(({ words }) => words)];
  const key: Item = {
    ...KEY_WORKS,
    status: answers.length > 0 ? "ticked" : "open",
    evidence: asEvidence([`${counted(answers.length, "question")} answered by ${recording.target}`]),
    next,
  };
  const apis: Item = {
    id: "apis",
    kind: "server",
    ...standing(
      lacksV3 && "Your key lacks v3",
      unanswered.length > 0 && `No answer was seen on ${named(unanswered)}`,
      `The APIs that your key has: ${named(answered)}`,
    ),
    evidence: asEvidence([
      ...firsts.map((it) => `${it.api}, ${quote(run, it)}`),
      ...(withoutV3 ? ["v3 answered 403 access_not_enabled, so v3 and its tools were not tested."] : []),
    ]),
    next: lacksV3 ? ENABLE_V3 : next,
  };
  return [key, apis];
}

function toolsItem(run: Onboarding, { has, lacks, unknown }: Tools): Item {
  const promised = run.context.scope.tools;
  const missing = lacks.filter((id) => run.stated.tools.includes(id));
  const extra = has.filter((id) => promised && !promised.includes(id));
  // Under --strict, a tool that was not promised fails the run.
  const isFailed = run.report.results.some(
    ({ id, status }) => id === "v3.tools.provisioned" && status === "fail",
  );
  const lines = Object.entries({
    "Answered when enabled": has,
    "Refused with 403": lacks,
    "Not seen": unknown,
    "In --tools or in your traffic, but refused": missing,
    "Not listed in --tools": extra,
  }).flatMap(([what, list]) => (list.length > 0 ? `${what}: ${named(list)}` : []));
  const provision = { who: "Vera", what: `Ask Vera to provision ${named(missing)}.` };
  return {
    id: "tools",
    kind: "server",
    ...standing(
      missing.length > 0
        ? `Your key lacks ${named(missing)}`
        : isFailed && `Your key also has ${named(extra)}`,
      unknown.length > 0 && `It was not seen whether your key has ${named(unknown)}`,
      `The tools that your key has: ${named(has)}`,
    ),
    evidence: asEvidence(lines),
    next: missing.length > 0 ? provision : isFailed ? ASK_VERA : whenOpen(run, ["v3"]),
  };
}

function topicItem(run: Onboarding, topic: ChecklistTopic): Item {
  const [{ report, recording }, { api, shownBy, alsoChecks = [] }] = [run, topic];
  const wrong = breached(report).filter(({ id }) => matches(id, [...shownBy, ...alsoChecks]));
  // Behind a gateway that adds the key, the partner cannot send a wrong key, so that check is not owed.
  const unseen = report.results.filter(
    ({ id, why }) => matches(id, shownBy) && why && !isLeftOut(why, "keyless"),
  );
  const skipped = unseen.length > 0 && unseen.every(({ why }) => isLeftOut(why, "skip"));
  const crossed = wrong.some(({ status }) => status === "fail");
  const doubted = wrong.some(hasMajorWarning);
  const blamed = recording.exchanges.filter(({ id }) =>
    wrong.some(({ findings }) => findings[0]?.exchange === id),
  );
  const typical = recording.exchanges.filter((exchange) => exchange.api === api && topic.quotes(exchange));
  const quoted = [...new Set([...blamed, ...typical])].slice(0, MOST_QUOTES);
  return {
    id: topic.id,
    kind: "server",
    title: topic.title,
    status: crossed ? "crossed" : doubted || unseen.length > 0 ? "open" : "ticked",
    evidence: [
      ...wrong.map(({ id, status, message }) => ({
        text: `${status === "warn" ? WARNING : ""}${id}: ${message}`,
        check: id,
      })),
      ...asEvidence(unseen.map(({ id, message }) => `${id} was not seen. ${message}`)),
      ...asEvidence(quoted.map((exchange) => quote(run, exchange))),
    ],
    next: crossed || doubted ? topic.next : skipped ? UNSKIP : whenOpen(run, [api]),
  };
}

/** The status comes from the items alone, so a run that saw too little needs an item to say so. */
function unfinishedItem(run: Onboarding): Item[] {
  const { blockers, scope } = run.report;
  // The lack of v3 is a blocker too, and has its own crossed item.
  if (blockers.length === 0 || run.withoutV3 === "unexpected") return [];
  const title = "The run reached its end, and its questions were answered";
  const next = whenOpen(run, scope.apis);
  return [{ id: "run", kind: "server", title, status: "open", evidence: asEvidence(blockers), next }];
}
