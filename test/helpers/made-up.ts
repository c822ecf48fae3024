// Exchanges, checks and probes made by hand, for tests of the pipeline's stages.
import { check, Subjects } from "../../lib/model/checks/check.ts";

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
    intent: { purpose: "question", label: "a case", key: "main", ...intent },
    request: { method: "POST", url: "http://127.0.0.1/api/chat/v3", headers: {}, body: JSON.stringify(sent) },
    sentAt: 0,
    response: status && { status, headers, at: 1, body, chunks: [{ at: 1, end: body.length }] },
    ending: { kind: status ? "complete" : "cut", at: 2 },
    ...rest,
  };
}

const every = new Subjects("reply", "nothing came", (evidence) => evidence.map((exchange) => ({ exchange })));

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
