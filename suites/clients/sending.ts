import { isDeepStrictEqual } from "node:util";
import { dig, items, type Json } from "../../lib/basics/json.ts";
import type { Call } from "../../lib/mock/call.ts";
import { busyFor } from "../../lib/mock/scenarios/trouble.ts";
import { API } from "../../lib/model/api/apis.ts";
import { LANE_NAMES } from "../../lib/model/api/terms.ts";
import { quoted } from "../../lib/model/checks/quote.ts";
import { mediaType } from "../../lib/model/runs/exchange.ts";
import { guide, reference } from "../shared/topic.ts";
import { sendsValidBodies } from "./callers.ts";
import {
  type ClientCheck,
  type ClientTopic,
  type Complaint,
  complaint,
  describeResult,
  dutiesWith,
  expectAnswer,
} from "./client-check.ts";
import { isAble, SETTINGS } from "./protocol.ts";
import type { Trial } from "./trial.ts";

// Two different settings, so that a client cannot pass with hard-coded values.
const IN_FRANCE = { tools: ["drug", "medcalc"], country: "FR" };
const IN_ITALY = { tools: ["drug"], country: "IT" };
const TWO = { questions: ["What helps with a migraine?", "And in children?"] };
/** A resend sooner than this has not waited at all. */
const NO_WAIT_MS = 50;
/** Long enough that a client which does not wait cannot outlast it by being held up on a busy machine. */
const BUSY_MS = 5000;
const { must } = dutiesWith({ source: guide("Follow-up questions") });

/** A field as a request has it, in words. */
function shown(name: string, value: Json | undefined): string {
  return value === undefined ? `no ${name}` : `${name} ${quoted(value)}`;
}

/** Holds when a request has the task's settings, of those that the client takes from a task. */
function expectSettings({ body }: Call, trial: Trial, request: string): Complaint | undefined {
  const { task, description } = trial;
  const same = {
    tools: isDeepStrictEqual(new Set(items(dig(body, "tools"))), new Set(task.tools)),
    country: dig(body, "country")?.toString().toUpperCase() === task.country,
  };
  const lost = SETTINGS.filter((name) => isAble(description, name) && !same[name]);
  if (lost.length === 0) return undefined;
  const due = lost.map((name) => (task[name] ? `${name} ${JSON.stringify(task[name])}` : `no ${name}`));
  const got = lost.map((name) => shown(name, dig(body, name)));
  return complaint("wrong-value", `${request} with ${due.join(" and ")}`, got.join(" and "));
}

const threadChecks: ClientCheck[] = [
  must("follow-up", {
    statement: "A follow-up has the thread_id, and has tools and country again",
    cases: [{ task: { ...TWO, ...IN_ITALY } }],
    test(trial) {
      const [first, second] = trial.posts;
      if (!second) return complaint("missing", "a follow-up", "no second POST");
      const thread = dig(second.body, "thread_id");
      if (thread === first?.answer?.threadId) return expectSettings(second, trial, "a follow-up");
      return complaint(
        "unresolved",
        "a follow-up with the first answer's thread_id",
        shown("thread_id", thread),
      );
    },
  }),
  must("busy-thread", {
    statement: "After a 409 the client waits, or reconnects, and sends the follow-up again",
    cases: [{ edit: busyFor(BUSY_MS), task: TWO, silenceMs: BUSY_MS }],
    after: ["whole-answer", "follow-up"],
    test(trial) {
      const { calls, posts } = trial;
      const hasty = calls.some(({ reply, time }, at) => {
        const next = calls[at + 1];
        return reply?.status === 409 && next?.route === "chat" && next.time - time < NO_WAIT_MS;
      });
      if (hasty) return complaint("early", "a wait after the 409", "the follow-up again, with no wait");
      if (posts.length > 2 && trial.results[1]?.status === 409)
        return complaint(
          "suspected",
          "a wait as long as a real answer takes",
          `${posts.length - 1} tries within ${BUSY_MS / 1000} s, and no more`,
        );
      return posts.at(-1)?.followUp
        ? expectAnswer(trial)
        : complaint("unexpected", "the follow-up again", "a new thread");
    },
  }),
  must("full-thread", {
    statement: "After 413 conversation_too_long the client starts a new thread; only reporting it warns",
    cases: [{ scenarios: ["full-thread"], task: { ...TWO, ...IN_FRANCE } }],
    after: ["whole-answer", "follow-up"],
    test(trial) {
      const { posts, results } = trial;
      if (posts.filter(({ followUp }) => followUp).length > 1)
        return complaint("twice", "a new thread", "the follow-up sent to the full thread again");
      const lost = posts
        .slice(2)
        .map((post) => expectSettings(post, trial, "a new thread"))
        .find(Boolean);
      if (lost || results[1]?.code !== "conversation_too_long") return lost ?? expectAnswer(trial);
      return complaint("suspected", "a new thread", `only ${describeResult(results[1])}`);
    },
  }),
];

export const threads: ClientTopic = (api) => (API[api].threads ? threadChecks : []);

export const bodies: ClientTopic = (api, contract) => [
  must("valid-bodies", {
    statement: "A request has the key and a valid JSON body for its question and settings",
    source: reference(api, "request body"),
    cases: [
      {},
      {
        task: {
          questions: ['Is "38 °C" a fever?\nBack\\slash.', "Why?"],
          ...(API[api].entitlements && IN_FRANCE),
        },
      },
    ],
    after: [],
    requestsOnly: true,
    calls: sendsValidBodies(contract),
    test(trial) {
      const { posts, task } = trial;
      const faults = posts.flatMap((post, at) => {
        const [type, question] = [mediaType(post.headers), dig(post.body, "question")];
        return [
          post.role !== "main" &&
            complaint("missing", "VERA_API_KEY in x-api-key", post.key ? "another key" : "no key"),
          type !== "application/json" &&
            complaint("wrong-type", "Content-Type application/json", type ? "another type" : "none"),
          (post.api !== api || post.lane !== task.lane) &&
            complaint(
              "unexpected",
              `a ${LANE_NAMES[task.lane]} request to ${api}`,
              `a ${LANE_NAMES[post.lane]} request to ${post.api}`,
            ),
          !task.questions.some((it) => it === question) &&
            complaint(
              "wrong-value",
              shown("question", task.questions[at] ?? task.questions[0]),
              shown("question", question),
            ),
          at === 0 && expectSettings(post, trial, "a request"),
        ];
      });
      return faults.find(Boolean) || undefined;
    },
  }),
];
