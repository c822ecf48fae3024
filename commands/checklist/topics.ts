// The checklist's items on the server, each with the checks that settle it, and the items that a person confirms.

import type { Contract } from "../../lib/contract/contract.ts";
import { API } from "../../lib/model/api/apis.ts";
import type { CheckId, Glob, SharedCheck } from "../../lib/model/api/ids.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import type { Item, NextStep } from "../../lib/model/reports/checklist.ts";
import { type Exchange, isPaid } from "../../lib/model/runs/exchange.ts";
import { answerOf } from "../../suites/shared/subjects/answer.ts";
import { continuedThread, leavesSign } from "../../suites/shared/subjects/v3-answer.ts";

export interface ChecklistTopic {
  id: string;
  api: Api;
  title: string;
  /** The tool that it is about. It is left off the list when the key lacks that tool. */
  tool?: string;
  /** It is ticked when all of these pass. */
  shownBy: CheckId[];
  /** It is crossed when any of these fails too. */
  alsoChecks?: Glob<CheckId>[];
  /** The exchanges to quote as evidence. */
  quotes(exchange: Exchange): unknown;
  /** What to do when it is crossed. */
  next: NextStep;
}

export const ASK_VERA = {
  who: "Vera",
  what: "Send this checklist, report.html and exchanges.har to Vera's support. They hold no key.",
};

const isWholeStream = (exchange: Exchange): unknown =>
  answerOf(exchange)?.stream && answerOf(exchange)?.whole;

type Shown = Pick<ChecklistTopic, "shownBy" | "alsoChecks">;

/** The checks on each API's own answers, follow-ups and errors. */
const OWN: Record<
  Api,
  Record<"answers" | "errors", Required<Shown>> & Record<"ending" | "followUp", CheckId>
> = {
  v3: {
    ending: "v3.stream.done-last",
    followUp: "v3.threads.follow-up",
    answers: {
      shownBy: ["v3.http.request-id", "v3.threads.id"],
      alsoChecks: [
        "v3.body.accepted",
        "v3.stream.protocol-header",
        "v3.stream.one-message",
        "v3.json.schema",
        "v3.payloads.*",
        "v3.references.schema",
        "v3.references.citations",
        "v3.tools.only-enabled",
        "v3.tools.unreported",
      ],
    },
    errors: { shownBy: ["v3.errors.validation"], alsoChecks: ["v3.errors.envelope", "v3.threads.unknown"] },
  },
  v2: {
    ending: "v2.stream.finish-last",
    followUp: "v2.body.accepted",
    answers: {
      shownBy: ["v2.stream.headers", "v2.body.accepted"],
      alsoChecks: [
        "v2.stream.thread-info-first",
        "v2.stream.run-id",
        "v2.references.fields",
        "v2.references.evidence-levels",
      ],
    },
    errors: { shownBy: ["v2.errors.envelope"], alsoChecks: ["v2.echo.values"] },
  },
};

function apiTopics(api: Api): ChecklistTopic[] {
  const ids = (...names: SharedCheck[]): CheckId[] => names.map((name) => `${api}.${name}` as const);
  const { ending, followUp, answers, errors } = OWN[api];
  const { threads } = API[api];
  const topics: Omit<ChecklistTopic, "api">[] = [
    {
      id: "live",
      title: `${api} streams arrive live through this network`,
      shownBy: ids("stream.live"),
      alsoChecks: ids("stream.no-long-silence"),
      quotes: isWholeStream,
      next: {
        who: "your network team",
        what: "Turn off buffering, inspection and compression of text/event-stream from this host. If it is the same from outside your network, tell Vera.",
      },
    },
    {
      id: "intact",
      title: `${api} streams arrive intact`,
      shownBy: [...ids("stream.framing"), ending],
      alsoChecks: ids(
        "answer.utf8",
        "answer.text-intact",
        "stream.frame-fields",
        "http.no-server-error",
        "http.available",
      ),
      quotes: isWholeStream,
      next: {
        who: "your network team, then Vera",
        what: "Try again from outside your network. If that works, a proxy is cutting or rewriting streams; if not, send Vera this checklist.",
      },
    },
    {
      id: "answers",
      title: `${api} answers have their documented headers and fields`,
      shownBy: answers.shownBy,
      alsoChecks: [
        ...ids("http.status", "http.media-type", "http.lane", "answer.not-empty"),
        ...answers.alsoChecks,
      ],
      quotes: isPaid,
      next: {
        ...ASK_VERA,
        what: `${ASK_VERA.what} If only a header is missing, first ask whether your proxy drops it.`,
      },
    },
    {
      id: "follow-ups",
      title: `${api} follow-ups ${threads ? "stay in their thread" : "are accepted, with earlier turns as context"}`,
      shownBy: [followUp],
      quotes(exchange) {
        const answer = answerOf(exchange);
        return answer?.whole && (!threads || continuedThread(answer));
      },
      next: ASK_VERA,
    },
    {
      id: "reconnect",
      title: `Reconnecting to a dropped ${api} stream works`,
      shownBy: ids("resume.stream"),
      alsoChecks: ids("resume.found"),
      quotes: ({ intent }) => intent.purpose === "resume",
      next: {
        who: "your network team, then Vera",
        what: `Allow GET under /api/chat/${api}/. If it is allowed, send Vera this checklist.`,
      },
    },
    {
      id: "errors",
      title: `${api} errors have their documented shapes`,
      shownBy: [...ids("auth.wrong-key", "body.question"), ...errors.shownBy],
      alsoChecks: errors.alsoChecks,
      quotes: ({ response }) => response && response.status >= 400,
      next: { ...ASK_VERA, what: `${ASK_VERA.what} If an error came as HTML, your proxy is replacing it.` },
    },
  ];
  return topics.map((it) => ({ ...it, api, id: `${api}.${it.id}` }));
}

export function checklistTopics({ v3 }: Contract): ChecklistTopic[] {
  const tools = v3.tools.filter(leavesSign).map(
    ({ id }): ChecklistTopic => ({
      id: `v3.tool.${id}`,
      api: "v3",
      title: `The ${id} tool delivers`,
      tool: id,
      shownBy: [`v3.tools.delivers.${id}`],
      quotes: (exchange) => exchange.intent.tool === id && isPaid(exchange),
      next: ASK_VERA,
    }),
  );
  return [...apiTopics("v3"), ...tools, ...apiTopics("v2")];
}

type Statement = NextStep & { id: string; title: string; api?: Api };

/** What no test can see, so a person confirms it. One that names an API applies only to partners who use that API. */
const STATEMENTS: Statement[] = [
  {
    id: "agreement",
    api: "v3",
    title: "A written testing agreement covers v3",
    who: "your contract owner",
    what: "v3 is a preview for integration testing, with no promise of uptime or stability. Confirm the agreement before using it.",
  },
  {
    id: "key-on-servers",
    title: "The key never reaches a browser",
    who: "your security reviewer",
    what: "Confirm that only your servers hold the key and call the API.",
  },
  {
    id: "tracing",
    api: "v3",
    title: "You know that request text is traced",
    who: "your privacy reviewer",
    what: "v3 questions go to the model's provider and into Vera's traces. Confirm that what you send may go there.",
  },
  {
    id: "image-links",
    api: "v3",
    title: "Image links are not stored",
    who: "your engineer",
    what: "A figure's imageUrl may stop working. Confirm that you fetch it as you render the answer.",
  },
];

/** `toolsFound` is given when no --tools said which tools the key should have. */
export function personItems(apis: Api[], toolsFound?: string): Item[] {
  const tools: Statement = {
    id: "tools",
    api: "v3",
    title: `These are the tools that you were promised: ${toolsFound}`,
    who: "your contract owner",
    what: "Compare the tools found with those in your agreement. To have onboard compare them, give --tools.",
  };
  return [...STATEMENTS, ...(toolsFound ? [tools] : [])]
    .filter(({ api }) => !api || apis.includes(api))
    .map(({ id, title, who, what }) => ({
      id: `confirm.${id}`,
      kind: "person",
      title,
      status: "open",
      evidence: [],
      next: { who, what },
    }));
}
