import { isDeepStrictEqual } from "node:util";
import { violations } from "../../lib/contract/validate.ts";
import type { Call } from "../../lib/mock/call.ts";
import { API } from "../../lib/model/apis.ts";
import { mediaType } from "../../lib/model/exchange.ts";
import { dig, items } from "../../lib/model/json.ts";
import { guide, reference } from "../common/sources.ts";
import { type ClientCheck, type ClientTopic, describeResult, expectAnswer } from "./client-check.ts";
import type { AskTask } from "./protocol.ts";

const SETTINGS = { tools: ["drug", "medcalc"], country: "FR" };
const TWO = { questions: ["What helps with a migraine?", "And in children?"] };
/** A resend sooner than this has not waited at all. */
const NO_WAIT_MS = 50;
const source = guide("Follow-up questions");

/** Which of the task's settings a request leaves out or changes. */
function lostSettings({ body }: Call, task: AskTask): string[] {
  const sameTools = isDeepStrictEqual(new Set(items(dig(body, "tools"))), new Set(task.tools));
  const sameCountry = dig(body, "country")?.toString().toUpperCase() === task.country;
  return [...(sameTools ? [] : ["tools"]), ...(sameCountry ? [] : ["country"])];
}

const threadChecks: ClientCheck[] = [
  {
    name: "follow-up",
    level: "MUST",
    statement: "A follow-up has the thread_id, and has tools and country again",
    source,
    cases: [{ task: { ...TWO, ...SETTINGS } }],
    test({ posts: [first, second], task }) {
      if (!second) return "the follow-up was not sent";
      const inThread = dig(second.body, "thread_id") === first?.answer?.threadId;
      const lost = [...(inThread ? [] : ["the first answer's thread_id"]), ...lostSettings(second, task)];
      return lost.length > 0 ? `the follow-up lacks ${lost.join(" and ")}` : undefined;
    },
  },
  {
    name: "busy-thread",
    level: "MUST",
    statement: "After a 409 the client waits, or reconnects, and sends the follow-up again",
    source,
    cases: [{ scenarios: ["busy-thread"], task: TWO }],
    after: ["whole-answer", "follow-up"],
    test(trial) {
      const { calls, posts } = trial;
      const hasty = calls.some(({ reply, time }, at) => {
        const next = calls[at + 1];
        return reply?.status === 409 && next?.route === "chat" && next.time - time < NO_WAIT_MS;
      });
      if (hasty) return "the follow-up was sent again with no wait";
      if (posts.length > 2 && trial.results[1]?.status === 409)
        return {
          soft: true,
          message: `the client gave up after ${posts.length - 1} tries, within a second; real answers take far longer`,
        };
      return posts.at(-1)?.followUp ? expectAnswer(trial) : "the client left the thread";
    },
  },
  {
    name: "full-thread",
    level: "MUST",
    statement: "After 413 conversation_too_long the client starts a new thread; only reporting it warns",
    source,
    cases: [{ scenarios: ["full-thread"], task: { ...TWO, ...SETTINGS } }],
    after: ["whole-answer", "follow-up"],
    test(trial) {
      const { posts, results } = trial;
      if (posts.filter(({ followUp }) => followUp).length > 1)
        return "the follow-up was sent to the full thread again";
      const lost = posts.slice(2).flatMap((post) => lostSettings(post, trial.task));
      if (lost.length > 0) return `the new thread lacks ${lost.join(" and ")}`;
      if (results[1]?.code !== "conversation_too_long") return expectAnswer(trial);
      return {
        soft: true,
        message: `the client reported ${describeResult(results[1])}, and started no new thread`,
      };
    },
  },
];

export const threads: ClientTopic = (api) => (API[api].threads ? threadChecks : []);

export const bodies: ClientTopic = (api, contract) => [
  {
    name: "valid-bodies",
    level: "MUST",
    statement: "A request has the key and a valid JSON body, with the question and settings as given",
    source: reference(api, "request body"),
    cases: [
      {},
      {
        task: {
          questions: ['Is "38 °C" a fever?\nBack\\slash.', "Why?"],
          ...(API[api].entitlements && SETTINGS),
        },
      },
    ],
    after: [],
    requestsOnly: true,
    test({ posts, task }) {
      const faults = posts.flatMap((post, at) => [
        post.role !== "main" && "x-api-key is not VERA_API_KEY",
        mediaType(post.headers) !== "application/json" && "Content-Type is not application/json",
        post.body === undefined && "the body is not JSON",
        ...violations(contract[api].request, post.body).map(
          ({ path, message }) => `${path || "the body"} ${message}`,
        ),
        !task.questions.some((it) => it === dig(post.body, "question")) && "the question is not the task's",
        (post.api !== api || post.lane !== task.lane) && "the API or the lane is not the task's",
        ...(at === 0 ? lostSettings(post, task) : []).map((name) => `${name} is not the task's`),
      ]);
      return faults.find((fault) => fault !== false);
    },
  },
];
