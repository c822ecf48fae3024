// A spec with operations that the suite has never heard of.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { following } from "../commands/double/follow.ts";
import { knownOfMock } from "../commands/mock.ts";
import { prepareRun, runConformance } from "../commands/run.ts";
import { loadContract } from "../lib/contract/load.ts";
import { describeUntried } from "../lib/judge/untried.ts";
import { editJson } from "../lib/mock/edits/replies.ts";
import { jsonReply, NO_CONTENT, textReply } from "../lib/mock/render/reply.ts";
import { renderHtml } from "../lib/report/pages/report.ts";
import { idsWith, messagesWith, resultOf, withSimulation } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";

const QUOTAS = "GET /api/chat/v2/quotas";
const json = (schema) => ({ description: "", content: { "application/json": { schema } } });
const object = (properties) => ({ type: "object", required: Object.keys(properties), properties });
const ERROR = json(object({ error: { type: "string" } }));

function specIn(context) {
  const spec = parse(readFileSync("spec/openapi.yaml", "utf8"));
  const id = { name: "id", in: "path", required: true, schema: { type: "string", format: "uuid" } };
  const window = {
    name: "window",
    in: "query",
    required: true,
    schema: { enum: ["day", "hour"] },
    example: "hour",
  };
  const rating = object({ stars: { type: "integer", minimum: 1, maximum: 5 } });
  Object.assign(spec.paths, {
    "/api/chat/v2/quotas": {
      get: {
        parameters: [window],
        responses: {
          200: json(object({ left: { type: "integer" }, owner: { type: "string" } })),
          400: ERROR,
        },
      },
    },
    "/api/chat/v3/threads/{id}": {
      parameters: [id],
      get: { responses: { 200: json(object({ title: { type: "string" } })), "4XX": ERROR } },
      delete: { operationId: "deleteThread", responses: { 204: { description: "" }, "4XX": ERROR } },
    },
    "/api/chat/v3/ratings": {
      post: {
        requestBody: { required: true, ...json(rating) },
        responses: { 204: { description: "" }, 400: ERROR },
      },
    },
    "/api/chat/v3/files/{name}": {
      get: { operationId: "file", parameters: [{ ...id, name: "name" }], responses: { 200: json({}) } },
    },
  });
  return scratch(context).write("newer.json", JSON.stringify(spec));
}

/** The new routes, written by hand. `quotas` may change that route's reply, given the right one. */
function server(quotas = (reply) => reply) {
  const refusal = (status) => jsonReply(status, { error: "No." });
  const replyTo = ({ method, path, query, role, body }, { calls }) => {
    if (!role) return refusal(401);
    if (path.endsWith("/quotas"))
      return /^\?window=(day|hour)$/.test(query)
        ? jsonReply(200, { left: 5, owner: "Dr Private" })
        : refusal(400);
    if (path.endsWith("/ratings")) return [1, 2, 3, 4, 5].includes(body?.stars) ? NO_CONTENT : refusal(400);
    const isGone = calls.some((it) => it.path === path && it.method === "DELETE" && it.reply?.status === 204);
    if (isGone || !calls.some((it) => path.endsWith(`/${it.answer?.threadId}`))) return refusal(404);
    return method === "DELETE" ? NO_CONTENT : jsonReply(200, { title: "A thread" });
  };
  return {
    intercept(_, call, history) {
      if (call.route !== "other" || call.method === "OPTIONS") return undefined;
      return call.path.endsWith("/quotas") ? quotas(replyTo(call, history), call) : replyTo(call, history);
    },
  };
}

const run = (context, edits, options) =>
  withSimulation(edits, async (target, mock) => ({
    ...(await runConformance({
      ...target,
      ...knownOfMock({}),
      spec: specIn(context),
      only: ["*.routes"],
      ...options,
    })),
    calls: mock.calls.filter(({ route, method }) => route === "other" && method !== "OPTIONS"),
  }));

test("each GET that can be filled is tested by default, and no other method is sent", async (context) => {
  const report = await run(context, server(), { only: [] });
  expect([report.verdict, messagesWith(report, "fail"), messagesWith(report, "warn")]).toEqual([
    "conformant",
    [],
    [],
  ]);
  expect(idsWith(report, "pass").filter((id) => id.includes(".routes."))).toHaveLength(12);
  expect([...new Set(report.calls.map(({ method }) => method))]).toEqual(["GET"]);
  const operations = report.specCoverage.filter(({ change }) => change).map(({ name, seen }) => [name, seen]);
  expect(Object.fromEntries(operations)).toEqual({
    [QUOTAS]: "free",
    "GET /api/chat/v3/threads/{id}": "free",
    "DELETE /api/chat/v3/threads/{id}": "nothing",
    "POST /api/chat/v3/ratings": "nothing",
    "GET /api/chat/v3/files/{name}": "nothing",
  });
  expect(describeUntried(resultOf(report, "v3.routes.status").untried)).toMatch(
    /DELETE .*\(deleteThread\) and POST .*ratings\. To test them, give --operation.* GET .*its parameter name needs an example/,
  );
});

const RIGHT = jsonReply(200, { left: 5, owner: "" });
const instead = (status, wrong) => (reply) => (reply.status === status ? wrong : reply);

test.for([
  [
    "schema",
    "a wrong type",
    instead(200, jsonReply(200, { left: "5", owner: "Dr Private" })),
    /200 response, the field \/left is a string/,
  ],
  ["schema", "a wrong error", instead(400, jsonReply(400, {})), /400 response, the field \/error is missing/],
  ["key", "no key check", instead(401, RIGHT), /with 200, where 401 was due/],
  ["key", "any key", (reply, { key, role }) => (key && !role ? RIGHT : reply), /made-up key/],
  ["no-server-error", "a 500", instead(200, textReply(500, "")), /answered 500; it repeats/],
  ["no-server-error", "nothing but 500", () => textReply(500, ""), /answered 500; it repeats/],
  ["status", "a 404", instead(200, textReply(404, "")), /404, which is not a documented status/],
  ["media-type", "text", instead(200, textReply(200, '{"left":5}')), /not application\/json/],
  [
    "invalid-input",
    "no validation",
    instead(400, RIGHT),
    /with the parameter window.*with 200, where a 4xx was due/,
  ],
])("v2.routes.%s alone fails a GET with %s", async ([check, , fault, message], context) => {
  const report = await run(context, server(fault), { profile: "free", apis: ["v2"] });
  expect([report.verdict, idsWith(report, "fail")]).toEqual(["non-conformant", [`v2.routes.${check}`]]);
  expect(messagesWith(report, "fail")[0]).toMatch(message);
  expect(resultOf(report, `v2.routes.${check}`).findings[0].id).toContain(":GET-api-chat-v2-quotas");
  expect(JSON.stringify({ ...report, calls: [] }) + renderHtml(report)).not.toContain("Dr Private");
});

test("one 500 that a retry gets past only warns", async (context) => {
  let isFirst = true;
  const once = (reply) => {
    const given = isFirst ? textReply(500, "") : reply;
    isFirst = false;
    return given;
  };
  const report = await run(context, server(once), { apis: ["v2"] });
  expect([report.verdict, idsWith(report, "warn")]).toEqual(["conformant", ["v2.routes.no-server-error"]]);
});

test("the rerun of a route that takes a thread's id pays for one answer, and shows the failure", async (context) => {
  const wrong = editJson((json, { path }) =>
    /threads\/[^/]+$/.test(path) && json.title ? { title: 1 } : json,
  );
  const only = ["v3.routes.schema"];
  const { resend } = resultOf(await run(context, [server(), wrong], { only }), only[0]);
  const again = await run(context, [server(), wrong], { only, probes: resend.probes });
  expect([resend.answers, again.usage.answers, idsWith(again, "fail")]).toEqual([1, 1, only]);
});

const ASKED = { apis: ["v3"], operations: ["deleteThread", "POST /api/chat/v3/ratings"] };

test("an operation that is named is sent after every conversation, and each request counts as paid", async (context) => {
  const [without, report] = [
    await run(context, server(), { apis: ["v3"] }),
    await run(context, server(), ASKED),
  ];
  expect([report.verdict, messagesWith(report, "fail")]).toEqual(["conformant", []]);
  const paid = report.calls.filter(({ method }) => method !== "GET");
  expect(
    paid
      .filter(({ reply }) => reply.status === 204)
      .map(({ method }) => method)
      .sort(),
  ).toEqual(["DELETE", "POST"]);
  expect(report.usage.answers - without.usage.answers).toBe(paid.length);
  expect(report.calls.slice(-paid.length)).toEqual(paid);

  const maxAnswers = without.usage.answers + 2;
  const capped = await run(context, server(), { ...ASKED, maxAnswers });
  expect([capped.verdict, capped.usage.answers]).toEqual(["inconclusive", maxAnswers]);
});

test("a cap that the answers just fill does not wait for the GET that needs their ids", async (context) => {
  const { usage } = await run(context, server(), { apis: ["v3"] });
  const report = await run(context, server(), { apis: ["v3"], maxAnswers: usage.answers });
  expect(resultOf(report, "v3.routes.schema").status).toBe("pass");
});

test.for([
  ["deleteThreads", /not one of the spec's other operations.*deleteThread/],
  ["file", /cannot be sent: its parameter name needs an example/],
  ["deleteThread", /Left out by --api/, ["v2"]],
])("--operation %s is refused", ([id, message, apis], context) =>
  expect(prepareRun({ mock: true, spec: specIn(context), operations: [id], apis })).rejects.toThrow(message),
);

test("the mock serves the routes of its spec", async (context) => {
  const edits = following(await loadContract({ spec: specIn(context) }));
  const report = await run(context, edits, { operations: ASKED.operations });
  expect([report.verdict, idsWith(report, "pass").length]).toEqual(["conformant", 12]);
});
