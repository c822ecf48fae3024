// Exchanges, checks and probes made by hand, for tests of the pipeline's stages.
import { builtInContract } from "../../lib/contract/load.ts";
import { judge } from "../../lib/judge/judge.ts";
import { check, Subjects } from "../../lib/model/checks/check.ts";
import { Privacy } from "../../lib/privacy/privacy.ts";
import { operationOf } from "../../lib/wire/route.ts";

export const SCOPE = {
  profile: "standard",
  apis: ["v3", "v2"],
  only: [],
  skip: [],
  seed: 1,
  idleTimeout: 60,
};

let lastId = 0;

/** With no status, the connection was cut. */
export function madeUp({ status, headers = {}, text = "", sent = {}, intent, ...rest } = {}) {
  const body = Buffer.from(text);
  return {
    id: ++lastId,
    api: "v3",
    operation: rest.request ? operationOf(rest.request) : "chat",
    intent: { purpose: "question", label: "a case", key: "main", ...intent },
    request: { method: "POST", url: "http://127.0.0.1/api/chat/v3", headers: {}, body: JSON.stringify(sent) },
    sentAt: 0,
    response: status && { status, headers, at: 1, body, chunks: [{ at: 1, end: body.length }] },
    ending: { kind: status ? "complete" : "cut", at: 2 },
    ...rest,
  };
}

const every = new Subjects("response", "nothing came", (evidence) =>
  evidence.map((exchange) => ({ exchange })),
);

/** `test` is given each exchange. */
export const madeUpCheck = (id, test = () => undefined, rest = {}) => ({
  api: id.slice(0, 2),
  topic: "answers",
  ...check({
    id,
    side: "server",
    level: "MUST",
    statement: id,
    source: "",
    probes: [],
    over: every,
    test: ({ exchange }) => test(exchange),
    ...rest,
  }),
});

export const madeUpProbe = (id, requests, answers, rest = {}) => ({
  id,
  api: id.slice(0, 2),
  round: "first",
  profile: "free",
  cost: { requests, answers },
  ...rest,
});

export const madeUpRecording = (checks, exchanges, rest) => ({
  command: "run",
  runId: "a run",
  startedAt: "2027-01-05T02:00:00.000Z",
  durationMs: 1,
  target: "https://staging.example",
  scope: SCOPE,
  targetArguments: [],
  headerNames: [],
  tried: checks.map(({ id }) => id),
  skipped: {},
  blockers: [],
  counts: { usage: { requests: 1, answers: 1 }, questions: {} },
  exchanges,
  ...rest,
});

export const ownPrivacy = () => new Privacy(builtInContract(), "run");

/** The results of these checks on these exchanges. */
export const judged = (checks, exchanges, { strict = false, ...rest } = {}) =>
  judge(checks, madeUpRecording(checks, exchanges, rest), { strict, privacy: ownPrivacy() });
