// Two specs that mean the same give the same run, and Vera's word wins over our overlay.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { following } from "../commands/double/follow.ts";
import { knownOfMock } from "../commands/mock.ts";
import { prepareRun, runConformance } from "../commands/run.ts";
import { builtInContract, loadContract } from "../lib/contract/load.ts";
import { mapSchemas } from "../lib/contract/schema.ts";
import { violations } from "../lib/contract/validate.ts";
import { insertBefore } from "../lib/mock/edits/frames.ts";
import { FAULTS } from "../suites/faults.ts";
import { rewritten } from "./helpers/rewrites.ts";
import { idsWith, messagesWith, resultOf, runAgainst, withSimulation } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";

const OURS = parse(readFileSync("spec/openapi.yaml", "utf8"));
const to = (name) => ({ $ref: `#/components/schemas/${name}` });
const responsesOf = (spec, api = "v3") => spec.paths[`/api/chat/${api}`].post.responses;
const streamOf = (spec, api) => responsesOf(spec, api)[200].content["text/event-stream"];

function changed(context, change) {
  const spec = structuredClone(OURS);
  change(spec.components.schemas, spec);
  return scratch(context).write("newer.json", JSON.stringify(spec));
}

const overlayOf = (context, ...actions) => [
  scratch(context).write("mine.yaml", JSON.stringify({ overlay: "1.0.0", actions })),
];

describe("the built-in spec in other words", () => {
  /** Fields keep their order, which decides what a seed draws. The order of keywords decides nothing. */
  function meaningOf(schema) {
    const rules = Object.entries(mapSchemas(schema, meaningOf)).filter(
      ([keyword]) => keyword !== "description",
    );
    return { ...Object.fromEntries(rules), order: Object.keys(schema.properties ?? {}) };
  }
  const partsOf = (contract) =>
    ["v3", "v2"].map((api) => {
      const { request, responses, frames, reference, tools = [] } = contract[api];
      return [
        [request, reference, ...frames.values()].map(meaningOf),
        [...responses].map(([status, it]) => [
          status,
          it.mediaTypes,
          it.codes,
          it.newCodes,
          meaningOf(it.body ?? {}),
          Object.entries(it.headers).map(([name, header]) => [name, meaningOf(header)]),
        ]),
        tools.map(({ payload = {}, ...tool }) => [tool, meaningOf(payload)]),
      ];
    });

  test("has the same schemas, and takes all of our overlay", async (context) => {
    const { write } = scratch(context);
    for (let seed = 1; seed <= 25; seed++) {
      const contract = await loadContract({ spec: write("other.yaml", rewritten(OURS, seed).text) });
      expect(partsOf(contract), `seed ${seed}`).toEqual(partsOf(builtInContract()));
      expect(contract.source.unusedActions, `seed ${seed}`).toEqual([]);
    }
  });

  const run = (edit, options) =>
    withSimulation(edit, async (target, mock) => {
      const report = await runConformance({ ...target, ...knownOfMock({}), ...options });
      return {
        requests: mock.calls.map(({ method, path, rawBody }) => [method, path, rawBody]),
        results: report.results
          .filter(({ id, status }) => !(id.includes(".routes.") && status === "skip"))
          .map(({ id, status, message }) => [id, status, message]),
        differences: report.specCoverage
          .filter(({ change }) => change)
          .map(({ name }) => name)
          .sort(),
      };
    });

  const faultOf = (id) => FAULTS.find(({ check }) => check === id);
  test.for(
    [
      undefined,
      "v3.payloads.trimmed",
      "v3.body.unknown-field",
      "v2.body.metadata-fields",
      "v2.references.evidence-levels",
      "v3.errors.envelope",
    ].map((id, at) => [id ?? "nothing", 101 + at, id]),
  )("gives the same requests and results against a fault in %s", async ([, seed, id], context) => {
    const { edit = [], options } = id ? faultOf(id) : {};
    const { text, unrelated } = rewritten(OURS, seed);
    const scope = { ...options, only: id && [id] };
    const expected = await run(edit, scope);
    expect(expected.results.some(([, status]) => status === "fail")).toBe(id !== undefined);
    const spec = scratch(context).write("other.yaml", text);
    expect(await run(edit, { ...scope, spec })).toEqual({ ...expected, differences: unrelated.sort() });
  });
});

describe("a request field", () => {
  const withField = (context, odd) =>
    changed(context, (schemas) => {
      for (const name of ["AgentChatRequest", "ChatMetadata"]) schemas[name].properties.odd = odd;
    });

  test.for([
    { type: "string", pattern: "^(?=.*[A-Z])(?!\\.)[A-Za-z.]{3,9}$" },
    { type: "string", pattern: "^(a)\\1$", example: "aa" },
    { type: "number", exclusiveMinimum: 0, exclusiveMaximum: 1 },
    { type: "integer", multipleOf: 7 },
    { type: "array", maxItems: 1e9 },
    { type: ["string", "number", "boolean", "array", "object", "null"] },
  ])("of %j is tested, and the mock of that spec passes", async (odd, context) => {
    const spec = withField(context, odd);
    const edits = following(await loadContract({ spec }));
    const only = ["*.body.accepted", "*.body.field-types", "v2.echo"];
    const report = await runAgainst(edits, { spec, profile: "free", only });
    expect([report.verdict, messagesWith(report, "fail")]).toEqual(["conformant", []]);
  });

  test.for([
    [
      { type: "string", pattern: "^(a)\\1$" },
      /chat\/v3 cannot be used: at \/odd: no text .* Give it an example/,
    ],
    [{ type: "string", minLength: 5, maxLength: 2 }, /at \/odd: no valid value/],
    [{ type: "array", minItems: 1e9 }, /properties\/odd, it has more than 20000 values/],
  ])("of %j is refused by its place", ([odd, message], context) =>
    expect(prepareRun({ mock: true, seed: 1, spec: withField(context, odd) })).rejects.toThrow(message),
  );
});

describe("a spec is taken", () => {
  test("without a 409, which is then neither owed nor documented", async (context) => {
    const spec = changed(context, (_, it) => delete responsesOf(it)[409]);
    const report = await runAgainst([], { spec, only: ["v3.threads.busy", "v3.threads.unknown"] });
    expect([
      resultOf(report, "v3.threads.busy").status,
      resultOf(report, "v3.threads.unknown").status,
    ]).toEqual(["skip", "pass"]);
  });

  test.for(["4XX", "default"])("with its errors under %s", async (range, context) => {
    const spec = changed(context, (_, it) => {
      const responses = responsesOf(it);
      responses[range] = responses[403];
      responses[range].content["application/json"].example = { error: { code: "thread_not_found" } };
      for (const status of [403, 404, 409, 413, 422]) delete responses[status];
    });
    const { v3, source } = await loadContract({ spec });
    expect([source.unusedActions, v3.responses.has(418), v3.responses.has(201)]).toEqual([[], true, false]);
    expect(v3.responses.get(409)).toMatchObject({ codes: ["answer_in_progress"], newCodes: [] });
    const report = await runAgainst([], { spec, profile: "free", apis: ["v3"] });
    expect(messagesWith(report, "fail")).toEqual([]);
    expect(report.specCoverage.filter(({ change }) => change).map(({ name }) => name)).toEqual([range]);
  });

  test("with any number of YAML aliases, even a billion where no operation reaches", async (context) => {
    const spec = structuredClone(OURS);
    const text = { type: "string" };
    for (let at = 0; at < 120; at++) spec.components.schemas.VendorMetadata.properties[`f${at}`] = text;
    const doubled = (inner) => ({ type: "object", properties: { a: inner, b: inner } });
    spec.components.schemas.Unused = Array(30).fill().reduce(doubled, text);
    const { v2 } = await loadContract({ spec: scratch(context).write("aliases.yaml", stringify(spec)) });
    expect(v2.vendor.properties.f119).toEqual(text);
  });

  test("with an overlay whose action only describes, and that names the team's own server", async (context) => {
    const overlays = overlayOf(
      context,
      { target: "$.info", description: "A note." },
      { target: "$.servers", update: { url: "https://sandbox.example" } },
    );
    const { servers, source } = await loadContract({ overlays });
    expect([servers, source.unusedActions]).toEqual([["https://www.verahealth.ai"], []]);
  });

  test("with an overlay that repairs it, and that edits what ours adds", async (context) => {
    const spec = changed(context, (schemas) => {
      schemas.TokenUsage.properties.cost = { $ref: "money.yaml" };
    });
    const overlays = overlayOf(
      context,
      { target: "$.components.schemas.TokenUsage.properties.cost", remove: true },
      { target: "$.components.schemas.AgentChatRequest.additionalProperties", remove: true },
      { target: "$.components.schemas.AgentToolId['x-tools'].drug", update: { question: "Which dose?" } },
      {
        target: "$.components.schemas.AgentChatResponse",
        update: { required: ["usage"], properties: { usage: to("TokenUsage") } },
      },
    );
    const { v3, source } = await loadContract({ spec, overlays });
    expect([source.unusedActions, v3.request.additionalProperties, v3.tools[0].question]).toEqual([
      [],
      undefined,
      "Which dose?",
    ]);
    expect(v3.answer.required).toEqual(["thread_id", "answer", "references", "usage"]);
    expect(v3.answer.properties.usage.properties.input_tokens.type).toEqual(["integer", "null"]);
  });

  test.for([
    [{ type: "integer", minimum: 0, exclusiveMinimum: true }, [1], [0]],
    [
      {
        allOf: [
          { type: "number", maximum: 5 },
          { type: "integer", exclusiveMaximum: 4 },
        ],
      },
      [3],
      [4, 1.5],
    ],
    [{ type: "string", pattern: "^\\_", allOf: [{ pattern: "x$" }] }, ["_x"], ["_", "x"]],
    [{ type: ["string", "integer", "null"], minLength: 2 }, ["ab", 1, null], ["a", true]],
    [
      { allOf: [{ enum: ["a", "b", 1] }, { anyOf: [{ const: "b" }, { type: "integer" }] }] },
      ["b", 1],
      ["a", 2],
    ],
    [
      { properties: { a: {}, b: {} }, oneOf: [{ required: ["a"] }, { required: ["b"] }] },
      [{ a: 1 }],
      [{}, { a: 1, b: 1 }],
    ],
    [
      {
        required: ["id"],
        oneOf: [{ properties: { n: { const: 1 } } }, { properties: { n: { type: "integer" } } }],
      },
      [{ id: 1, n: 2 }],
      [{ n: 2 }, { id: 1, n: 1 }],
    ],
    [{ anyOf: [to("AgentReference"), { type: "null" }] }, [null, { sourceId: 1, kind: "drug" }], [{}]],
  ])("with %j, which keeps its meaning", async ([schema, valid, invalid], context) => {
    const spec = changed(context, (schemas) => Object.assign(schemas.TokenUsage.properties, { schema }));
    const formed = (await loadContract({ spec })).v2.vendor.properties.usage.properties.schema;
    expect([...valid, ...invalid].filter((value) => violations(formed, value).length === 0)).toEqual(valid);
  });
});

test.for([
  [
    { allOf: [{ type: "string" }, { type: "integer" }] },
    /at #\/components\/schemas\/Odd, its parts allow no type in common/,
  ],
  [
    { allOf: [to("TokenUsage"), { properties: { input_tokens: { type: "string" } } }] },
    /Odd, .* for \/input_tokens/,
  ],
  [{ allOf: [to("Odd")] }, /schemas\/Odd, the schema is defined only by itself/],
  [{ properties: { a: { pattern: "(" } } }, /Odd\/properties\/a, Invalid regular expression/],
  [{ properties: { a: { required: true } } }, /Odd\/properties\/a, required is a boolean, not an array/],
  [{ items: [{}] }, /Odd\/items, there is an array in place of a schema/],
  [to("Gone"), /schemas\/Odd, the \$ref to .*Gone leads nowhere/],
  [
    {
      allOf: [..."abcdefghijklmnopqrstuvwxyz"].map((name) => ({
        anyOf: [1, 2].map((n) => ({ properties: { [name + n]: {} } })),
      })),
    },
    /Odd, its parts combine into more than/,
  ],
])(
  "a schema with no one form is refused by its place, if an operation reaches it: %#",
  async ([Odd, message], context) => {
    await loadContract({ spec: changed(context, (schemas) => Object.assign(schemas, { Odd })) });
    const spec = changed(context, (schemas) => {
      schemas.Odd = Odd;
      schemas.AgentChatResponse.properties.odd = to("Odd");
    });
    await expect(loadContract({ spec })).rejects.toThrow(message);
  },
);

describe("Vera's word wins over our overlay", () => {
  const frame = (type, properties) => ({
    type: "object",
    required: ["type", ...Object.keys(properties)],
    properties: { type: { const: type }, ...properties },
  });
  const PROGRESS = frame("progress", { percent: { type: "integer" } });
  const EXAMPLE = 'data: {"type":"start"}\n\ndata:\n{"type":"progress","percent":5}\n\n';
  const only = ["v3.stream.frame-fields", "v3.stream.known-types", "v3.stream.extra-fields"];

  test.for([
    [
      "an example and a component",
      (schemas, spec) => {
        schemas.Progress = PROGRESS;
        streamOf(spec).example = EXAMPLE;
      },
    ],
    ["the stream's schema", (_, spec) => Object.assign(streamOf(spec), { schema: { oneOf: [PROGRESS] } })],
    [
      "itemSchema",
      (_, spec) => {
        const data = { type: "string", contentMediaType: "application/json", contentSchema: PROGRESS };
        const oneOf = [{ properties: { data } }, { properties: { data: { const: "[DONE]" } } }];
        spec.openapi = "3.2.0";
        responsesOf(spec)[200].content["text/event-stream"] = {
          itemSchema: { type: "object", required: ["data"], oneOf },
        };
      },
    ],
  ])("a new frame is validated by %s", async ([, change], context) => {
    const spec = changed(context, change);
    const run = (percent) =>
      runAgainst(insertBefore("finish-step", { type: "progress", percent }), {
        spec,
        only,
        profile: "smoke",
      });
    expect(idsWith(await run(5), "pass").sort()).toEqual(only.toSorted());
    expect(messagesWith(await run("5"), "fail")).toEqual([
      expect.stringMatching(/frame-fields.*\/percent is a string/),
    ]);
  });

  test("a frame with only an example is said to be unchecked", async (context) => {
    const spec = changed(context, (_, it) => Object.assign(streamOf(it), { example: EXAMPLE }));
    const notices = [];
    await prepareRun({ mock: true, seed: 1, spec, onNotice: (line) => notices.push(line) });
    expect(notices).toEqual([
      expect.stringMatching(/not checked: the contents of v3's progress frame, which has an example/),
    ]);
  });

  test("on a field of a known frame, in the API whose example has it", async (context) => {
    const spec = changed(context, (schemas, it) => {
      schemas.Delta = frame("text-delta", { sequence: { type: "integer" } });
      schemas.Delta.properties.id = { type: "integer" };
      streamOf(it, "v3").example = 'data: {"type":"text-delta","delta":"a","sequence":1}';
      streamOf(it, "v2").example = 'data: {"type":"text-delta","delta":"a"}';
    });
    const { v3, v2 } = await loadContract({ spec });
    const wrongIn = ({ frames }, json) =>
      violations(frames.get("text-delta"), json)
        .map(({ path }) => path)
        .sort();
    expect(wrongIn(v3, { delta: "a", sequence: 1 })).toEqual([]);
    expect(wrongIn(v3, { id: "a" })).toEqual(["/delta", "/id", "/sequence"]);
    expect(wrongIn(v2, { delta: "a" })).toEqual([]);
  });

  test("on strictness, required fields, error codes and v2's references", async (context) => {
    const spec = changed(context, (schemas) => {
      schemas.AgentChatRequest.additionalProperties = true;
      schemas.AgentChatResponse.required = ["answer"];
      schemas.AgentChatError.properties.error.properties.code.enum.pop();
      schemas.VendorMetadata.properties.references.items.properties = { year: { type: "string" } };
    });
    const { v3, v2 } = await loadContract({ spec });
    expect([v3.request.additionalProperties, v3.answer.required]).toEqual([true, ["answer"]]);
    expect(v3.responses.get(413).codes).toEqual(["question_too_long"]);
    expect(v2.reference.properties).toMatchObject({
      year: { type: "string" },
      doi: { type: ["string", "null"] },
    });
  });
});

test("the coverage table has each error code of the spec", async () => {
  const { specCoverage } = await runAgainst([], { profile: "free" });
  const rows = specCoverage.filter(({ kind }) => kind === "error code");
  const codes = new Set(rows.map(({ operation, name }) => `${operation} ${name.split(" ").at(-1)}`));
  expect(codes.size).toBe(17);
  const seen = Object.fromEntries(rows.map(({ name, seen }) => [name, seen]));
  expect(seen).toMatchObject({
    "400 VALIDATION_ERROR": "free",
    "429 rate_limited": "free",
    unauthorized: "nothing",
  });
});
