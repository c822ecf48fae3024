import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseJson, pointer } from "../../basics/json.ts";
import { invalidCases, invalidEdges } from "../../generate/mistakes.ts";
import { anyJson, sample, valid } from "../../generate/valid.ts";
import { isValidBody } from "../../mock/route/validate.ts";
import { loadContract } from "../load.ts";
import { violations } from "../validate.ts";
import { apiByLook, explain, reasonLine } from "./explain.ts";

const contract = await loadContract();
const RUNS = { seed: 1, numRuns: 200 };
const METADATA = { source: "s", thread_id: "t", message_id: "m", user_id: "u", timestamp: "now" };
const textOf = (body) => (typeof body === "string" ? body : JSON.stringify(body));
const lines = (api, body) => explain(textOf(body), api, contract).map((it) => reasonLine(textOf(body), it));

describe.for(["v3", "v2"])("on %s, explain agrees with both validators", (api) => {
  const schema = contract[api].request;
  const expectAgreement = (text) => {
    const body = parseJson(text);
    const valid = explain(text, api, contract).length === 0;
    expect([valid, valid]).toEqual([violations(schema, body).length === 0, isValidBody[api](body)]);
  };
  const expectNamed = ({ body, mistake }) => {
    const found = explain(JSON.stringify(body), api, contract).map(({ path }) => pointer(path));
    expect(found.length).toBeGreaterThan(0);
    for (const path of found) expect(`${path}/`.startsWith(`${pointer(mistake.path)}/`), path).toBe(true);
  };

  test("on valid bodies, and on any JSON", () => {
    const bodies = fc.oneof(valid(schema), anyJson);
    fc.assert(
      fc.property(bodies, (body) => expectAgreement(JSON.stringify(body))),
      RUNS,
    );
  });

  test("on texts with a character added or taken away", () => {
    const added = fc.constantFrom("", ...",'\"{}[]:\\/ \n\t\v\u00a0\u2028\uFEFF0-.e");
    const damaged = fc.tuple(valid(schema), fc.nat(), fc.nat(1), added).map(([body, at, cut, character]) => {
      const text = [...JSON.stringify(body)];
      return text.toSpliced(at % text.length, cut, character).join("");
    });
    fc.assert(fc.property(damaged, expectAgreement), { ...RUNS, numRuns: 600 });
  });

  test("on where each mistake is", () => {
    invalidEdges(schema, sample(schema), "qname").forEach(expectNamed);
    fc.assert(fc.property(invalidCases(schema, valid(schema)), expectNamed), RUNS);
  });
});

test("every mistake is named at once, with what was meant", () => {
  const body = { question: "", threadId: "x", tools: ["drugs", "medcalc", 3], country: "US", stream: "true" };
  expect(lines("v3", body)).toEqual([
    "/question must not be empty",
    '/threadId is an unknown field, which v3 rejects. Did you mean "thread_id"?',
    '/tools/0 is "drugs", and must be one of "drug", "medcalc", "patientHandout", "priorAuth". Did you mean "drug"?',
    "/tools/2 is a number, and must be a string",
    '/country is "US", and must be one of "FR", "IT". Leave the field out if you have none',
    "/stream is a string, and must be a boolean. Did you mean true?",
  ]);
});

test.for([
  ["v3", { question: "q", metadata: METADATA }, /looks like a v2 body: send it to \/api\/chat\/v2/],
  ["v2", { question: "q", tools: [] }, /\/metadata is missing.*looks like a v3 body/],
  ["v3", { prompt: "q" }, /Rename "prompt" to "question"/],
  ["v3", { question: "q", tools: "drug, prior_auth" }, /Did you mean \["drug","priorAuth"\]/],
  ["v3", { question: "q", thread_id: null }, /is null.*Leave the field out/],
  ["v3", { question: "q", thread_id: "7" }, /must be a UUID. Send the x-thread-id/],
  ["v3", JSON.stringify('{"question":"q"}'), /encoded twice/],
  ["v2", { question: "q", metadata: { ...METADATA, user_id: undefined, userId: "u" } }, /Rename "userId"/],
  [
    "v2",
    { question: "q", metadata: METADATA, context: [{ role: "human" }] },
    /0\/content is missing.*mean "user"/s,
  ],
  [
    "v3",
    '{\n  "question": "q",\n  "Tools": [],\n}',
    /mean "tools".*no comma after the last item \(line 3, column 14\)/s,
  ],
  ["v3", '{\r\n"question": "q"\r\n"stream": true}', /expected a comma.*line 3, column 1/],
  ["v3", "{'question': 'q'}", /single quotes \(line 1, column 2\)/],
  ["v3", '{"question": "q", "stream": True}', /Python/],
  ["v3", '{"question": "q"', /it ends too early: expected a closing }/],
  ["v3", "", /it is empty/],
  ["v3", "[".repeat(100_000), /nests too deeply/],
])("case %# is explained", ([api, body, message]) => {
  expect(lines(api, body).join("\n")).toMatch(message);
});

test("no reason quotes what could be a patient's words", () => {
  const body = { question: ["Okafor"], tools: ["Okafor"], country: "Okafor", "Is Okafor ill?": 1 };
  expect(lines("v3", body)).toHaveLength(4);
  expect([...lines("v3", body), ...lines("v3", "{Okafor")].join()).not.toContain("Okafor");
});

test("a body's fields say which API it is for, even if it is not JSON", () => {
  const texts = ['{"question":"q"}', '{"question":"q","metaData":{}}', '{"context":"c" "question"', "7"];
  expect(texts.map((text) => apiByLook(text, contract))).toEqual(["v3", "v2", "v2", "v3"]);
});
