import type { Call } from "../../lib/mock/call.ts";
import { API } from "../../lib/model/apis.ts";
import { dig } from "../../lib/model/json.ts";
import { duration } from "../../lib/model/text.ts";
import { reference } from "../common/sources.ts";
import { THROTTLE_MS, TIMER_SLACK_MS } from "../scenarios/trouble.ts";
import { type ClientTopic, describeResult, expectAnswer } from "./client-check.ts";

function repeats(posts: Call[]): string | undefined {
  const same = posts.filter(({ body }) => dig(body, "question") === dig(posts[0]?.body, "question"));
  return same.length > 1 ? `the same question was posted ${same.length} times` : undefined;
}

/** What a client does when things go wrong. */
export const recovering: ClientTopic = (api) => {
  const { entitlements, threads, resume, sources } = API[api];
  const source = sources.errors;
  const lasting = [
    "always-400",
    "always-401-text",
    ...(entitlements ? ["always-401-json", "v2-only-key"] : []),
  ];
  const refusals = lasting.map((name) => ({ scenarios: [name] }));
  return [
    {
      name: "error-shapes",
      level: "MUST",
      statement: "Each shape of error is reported with its status and any code, never as a parse error",
      source,
      cases: [...refusals, { scenarios: ["always-502"], soft: true }],
      test({ results: [result], posts: [post] }) {
        const { status, json } = post?.reply ?? {};
        const code = dig(json, "error", "code") ?? dig(json, "code");
        if (result?.outcome === "error" && result.status === status && (!code || result.code === code))
          return undefined;
        return `the client reported ${describeResult(result)}, not "error" ${[status, code].filter(Boolean).join(" ")}`;
      },
    },
    {
      name: "no-resend",
      level: "SHOULD",
      statement: "A request that got 400, 401, 403 or a refusal is not sent again",
      source,
      cases: [...refusals, { scenarios: ["refusing"] }],
      after: ["whole-answer", "error-shapes", "refusal"],
      test: ({ posts }) => repeats(posts),
    },
    {
      name: "question-too-long",
      level: "MUST",
      statement: "question_too_long is reported, and the question is not sent again unchanged",
      source: reference(api, "response 413"),
      cases: [{ scenarios: ["question-too-long"] }],
      test: ({ results: [result], posts }) =>
        result?.outcome !== "answer" && result?.code === "question_too_long"
          ? repeats(posts)
          : `the client reported ${describeResult(result)}, not the code question_too_long`,
    },
    {
      name: "retry-after",
      level: "MUST",
      statement: "After a 429, nothing is sent until Retry-After has passed",
      source: reference(api, "response 429"),
      cases: [{ scenarios: ["throttled"] }],
      test(trial) {
        const [first, second] = trial.posts;
        const [result] = trial.results;
        if (!first || !second)
          return result?.status === 429
            ? undefined
            : `the client reported ${describeResult(result)} for a 429`;
        const gap = second.time - first.time;
        if (gap >= THROTTLE_MS - TIMER_SLACK_MS) return expectAnswer(trial);
        return `it retried after ${duration(gap)}, with Retry-After: ${THROTTLE_MS / 1000}`;
      },
    },
    {
      name: "reconnect",
      level: "MUST",
      statement:
        "After a dropped stream the client reconnects with GET, and does not post again; mishandling a replay warns",
      source: reference(api, "introduction"),
      lanes: ["streamed"],
      cases: [{ scenarios: ["dropped-stream"] }],
      test(trial) {
        const { posts, calls, results } = trial;
        if (posts.length > 1) return repeats(posts);
        // The documents tell v3's clients to reconnect, and only offer it to v2's.
        if (!calls.some(({ route, reply }) => route === "resume" && reply?.status === 200)) {
          const tried = calls.find(({ route }) => route !== "chat");
          const did = tried
            ? `${tried.method} ${tried.path} got ${tried.reply?.status}`
            : "the client did not reconnect";
          return {
            soft: !threads && results[0]?.outcome !== "answer",
            message: `${did}; send GET ${resume.path(`{${resume.header}}`)}, with the key`,
          };
        }
        // They do not say that a reconnected stream starts over, as the mock's does.
        const wrong = expectAnswer(trial);
        return wrong && { soft: true, message: `after a replay from the first frame, ${wrong}` };
      },
    },
  ];
};
