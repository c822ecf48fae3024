import { dig } from "../../lib/basics/json.ts";
import { duration } from "../../lib/basics/text.ts";
import { replyWith } from "../../lib/mock/edits/requests.ts";
import { when } from "../../lib/mock/edits/when.ts";
import { textReply } from "../../lib/mock/render/reply.ts";
import { THROTTLES, TIMER_SLACK_MS } from "../../lib/mock/scenarios/trouble.ts";
import { API } from "../../lib/model/api/apis.ts";
import { unseen } from "../../lib/model/checks/outcome.ts";
import { named } from "../../lib/model/checks/quote.ts";
import { reference } from "../shared/topic.ts";
import { dropsRejected, dropsTooLong, reconnects, waitsAsTold } from "./callers.ts";
import { type ClientTopic, complaint, describeResult, dutiesWith, expectAnswer } from "./client-check.ts";

/** A busy machine adds to a client's wait. This throttle is so long that such a delay cannot pass for the wait. */
const LONGEST_THROTTLE = THROTTLES["throttled-longest"];

/** A client that tries more often than this is taken to have no limit. A 400 then lets its command end. */
const MOST_TRIES = 20;
const ENDLESS = {
  edit: when((_, { calls }) => calls.length >= MOST_TRIES, replyWith(textReply(400, "Too many tries"))),
  silenceMs: MOST_TRIES * 1000,
};

/** What a client does when things go wrong. */
export const recovering: ClientTopic = (api) => {
  const { entitlements, threads, resume, sources } = API[api];
  const { must, should } = dutiesWith({ source: sources.errors });
  const lasting = [
    "always-400",
    "always-401-text",
    ...(entitlements ? ["always-401-json", "v2-only-key", "always-403-tool"] : []),
  ];
  const refusals = lasting.map((name) => ({ scenarios: [name] }));
  return [
    must("error-shapes", {
      statement: "Each shape of error is reported with its status and any code, never as a parse error",
      cases: [...refusals, { scenarios: ["always-502"], warns: "minor" }],
      test({ results: [result], posts: [post] }) {
        const { status, json } = post?.reply ?? {};
        const code = dig(json, "error", "code") ?? dig(json, "code");
        if (result?.outcome === "error" && result.status === status && (!code || result.code === code))
          return undefined;
        return complaint(
          "wrong",
          describeResult({ outcome: "error", status, code: code ? String(code) : null }),
          describeResult(result),
        );
      },
    }),
    should("no-resend", {
      statement: "A request that got 400, 401, 403 or a refusal is not sent again",
      cases: [...refusals, { scenarios: ["refusing"] }],
      after: ["whole-answer", "error-shapes", "refusal"],
      calls: dropsRejected,
    }),
    must("question-too-long", {
      statement:
        "After question_too_long the client gives up on that question, and does not send it again unchanged",
      source: reference(api, "response 413"),
      cases: [{ scenarios: ["question-too-long"] }],
      calls: dropsTooLong,
      test: ({ results: [result] }) =>
        result?.outcome !== "answer" && result?.code === "question_too_long"
          ? undefined
          : complaint("wrong-code", "the code question_too_long", describeResult(result)),
    }),
    must("retry-after", {
      statement: "After a 429, nothing is sent until Retry-After has passed",
      source: reference(api, "response 429"),
      cases: [
        { scenarios: ["throttled-briefly"] },
        { scenarios: ["throttled-longest"], silenceMs: LONGEST_THROTTLE * 1000 },
      ],
      calls: waitsAsTold,
      test(trial) {
        const [first, second] = trial.posts;
        const [result] = trial.results;
        if (!first || !second)
          return result?.status === 429
            ? undefined
            : complaint("missing", 'a retry, or "error" 429', describeResult(result));
        const [seconds, gap] = [Number(first.reply?.headers["retry-after"]), second.time - first.time];
        // A wait that is long enough for every scenario may be a fixed one, and does not show that the header was read.
        const isBlind = seconds < LONGEST_THROTTLE && gap >= LONGEST_THROTTLE * 1000 - TIMER_SLACK_MS;
        const got = `a retry after ${duration(gap)}, which looks like a fixed wait`;
        return (
          expectAnswer(trial) ?? (isBlind ? complaint("suspected", `a wait of ${seconds} s`, got) : undefined)
        );
      },
    }),
    should("gives-up", {
      statement: `After endless 429s or dropped streams, the client gives up within ${MOST_TRIES} tries (its limit for a silent connection or a busy thread takes too long to test)`,
      source: reference(api, "response 429"),
      cases: [
        { ...ENDLESS, scenarios: ["always-429"] },
        { ...ENDLESS, scenarios: ["always-dropped"], task: { lane: "streamed" } },
      ],
      requestsOnly: true,
      test: ({ calls }) =>
        calls.length > MOST_TRIES
          ? complaint("twice", `at most ${MOST_TRIES} tries`, "more, with no sign of a limit")
          : undefined,
      whyUnseen: (trials) =>
        trials.some(({ problem }) => problem)
          ? unseen(
              "the command gave no result, so the client may never give up. If it only takes longer, raise --timeout",
            )
          : undefined,
    }),
    must("reconnect", {
      statement: "After a dropped stream the client reconnects with GET, and does not post again",
      source: reference(api, "introduction"),
      lanes: ["streamed"],
      cases: [{ scenarios: ["dropped-stream"] }],
      calls: reconnects,
      test(trial) {
        const { calls, results } = trial;
        // The documents tell v3's clients to reconnect, and only offer it to v2's.
        if (!calls.some(({ route, reply }) => route === "resume" && reply?.status === 200)) {
          const tried = calls.find(({ route }) => route !== "chat");
          const got = tried
            ? `${named(tried.method)} ${named(tried.path)}, answered ${tried.reply?.status}`
            : "no reconnection";
          const soft = !threads && results[0]?.outcome !== "answer";
          return complaint(
            soft ? "suspected" : "missing",
            `GET ${resume.path(`{${resume.header}}`)} with the key`,
            got,
          );
        }
        // The documents do not say that a reconnected stream starts over, as the mock's does, so this only warns.
        const wrong = expectAnswer(trial);
        return (
          wrong && {
            ...wrong,
            mistake: "suspected",
            message: `after a replay from the first frame, ${wrong.message}`,
          }
        );
      },
    }),
  ];
};
