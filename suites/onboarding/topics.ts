// The checks that onboarding selects, gathered into what a partner wants to know.
import type { Contract } from "../../lib/contract/contract.ts";
import type { Exchange } from "../../lib/model/exchange.ts";
import { isPaid } from "../../lib/model/exchange.ts";
import type { Api } from "../../lib/model/terms.ts";
import type { Item } from "../../lib/report/checklist.ts";
import { answerOf } from "../subjects/answer.ts";
import { continuedThread } from "../subjects/v3-answer.ts";
import { leavesSign } from "../v3/answers/tools.ts";

export interface ChecklistTopic {
  api: Api;
  title: string;
  /** The tool that it is about. It is left off the list when the key lacks that tool. */
  tool?: string;
  /** It is ticked when all of these pass. */
  shownBy: string[];
  /** It is crossed when any of these fails too. */
  alsoChecks?: string[];
  /** The exchanges to quote as evidence. */
  quotes(exchange: Exchange): unknown;
  next: NonNullable<Item["next"]>;
}

const ASK_VERA = {
  who: "Vera",
  what: "Send this checklist, report.html and exchanges.har to Vera's support. They hold no key.",
};

const isWholeStream = (exchange: Exchange): unknown =>
  answerOf(exchange)?.stream && answerOf(exchange)?.whole;

function apiTopics(api: Api): ChecklistTopic[] {
  const ids = (...names: string[]): string[] => names.map((name) => `${api}.${name}`);
  const v3 = api === "v3";
  return [
    {
      api,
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
      api,
      title: `${api} streams arrive intact`,
      shownBy: ids("stream.framing", v3 ? "stream.done-last" : "stream.finish-last"),
      alsoChecks: ids("answer.utf8", "answer.text-intact", "stream.frame-fields", "http.no-server-error"),
      quotes: isWholeStream,
      next: {
        who: "your network team, then Vera",
        what: "Try again from outside your network. If that works, a proxy is cutting or rewriting streams; if not, send Vera this checklist.",
      },
    },
    {
      api,
      title: `${api} answers have their documented headers and fields`,
      shownBy: v3 ? ids("http.request-id", "threads.id") : ids("stream.headers", "body.accepted"),
      alsoChecks: [
        ...ids("http.status", "http.media-type", "http.lane", "answer.not-empty"),
        ...(v3
          ? ids("body.accepted", "stream.protocol-header", "stream.one-message", "json.schema", "payloads")
          : ids(
              "stream.thread-info-first",
              "stream.run-id",
              "references.fields",
              "references.evidence-levels",
            )),
        ...(v3
          ? ids("references.schema", "references.citations", "tools.only-enabled", "tools.unreported")
          : []),
      ],
      quotes: isPaid,
      next: {
        ...ASK_VERA,
        what: `${ASK_VERA.what} If only a header is missing, first ask whether your proxy drops it.`,
      },
    },
    {
      api,
      title: v3
        ? "v3 follow-ups stay in their thread"
        : "v2 follow-ups are accepted, with earlier turns as context",
      shownBy: ids(v3 ? "threads.follow-up" : "body.accepted"),
      quotes(exchange) {
        const answer = answerOf(exchange);
        return answer?.whole && (!v3 || continuedThread(answer));
      },
      next: ASK_VERA,
    },
    {
      api,
      title: `Reconnecting to a dropped ${api} stream works`,
      shownBy: ids("resume.stream"),
      quotes: ({ intent }) => intent.purpose === "resume",
      next: {
        who: "your network team, then Vera",
        what: `Allow GET under /api/chat/${api}/. If it is allowed, send Vera this checklist.`,
      },
    },
    {
      api,
      title: `${api} errors have their documented shapes`,
      shownBy: ids("auth.wrong-key", "body.question", v3 ? "errors.validation" : "errors.envelope"),
      alsoChecks: v3 ? ids("errors.envelope", "threads.unknown") : ids("echo.values"),
      quotes: ({ response }) => response && response.status >= 400,
      next: { ...ASK_VERA, what: `${ASK_VERA.what} If an error came as HTML, your proxy is replacing it.` },
    },
  ];
}

export function checklistTopics({ v3 }: Contract): ChecklistTopic[] {
  const tools = v3.tools.filter(leavesSign).map(
    ({ id }): ChecklistTopic => ({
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

const duty = (title: string, who: string, what: string): Item => ({
  title,
  state: "open",
  evidence: [],
  next: { who, what },
});

export const DUTIES: Item[] = [
  duty(
    "A written testing agreement covers v3",
    "your contract owner",
    "v3 is a preview for integration testing, with no promise of uptime or stability. Confirm the agreement before using it.",
  ),
  duty(
    "The key never reaches a browser",
    "your security reviewer",
    "Confirm that only your servers hold the key and call the API.",
  ),
  duty(
    "You know that request text is traced",
    "your privacy reviewer",
    "v3 questions go to the model's provider and into Vera's traces. Confirm that what you send may go there.",
  ),
  duty(
    "Image links are not stored",
    "your engineer",
    "A figure's imageUrl may stop working. Confirm that you fetch it as you render the answer.",
  ),
];
