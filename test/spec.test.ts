import { readFileSync } from "node:fs";
import SwaggerParser from "@apidevtools/swagger-parser";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { prepareRun, runConformance } from "../commands/run.ts";
import { loadContract } from "../lib/contract/load.ts";
import { problems, violations } from "../lib/contract/validate.ts";
import { editPayload } from "../lib/mock/edits/answers.ts";
import { setHeaders } from "../lib/mock/edits/replies.ts";
import { editBody } from "../lib/mock/edits/requests.ts";
import { hasShared, PUBLISHED_SPEC } from "./helpers/documents.ts";
import { idsWith, messagesWith, resultOf, runAgainst, withMock } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";

const OURS = "spec/openapi.yaml";
const read = (file) => parse(readFileSync(file, "utf8"));

/** Our spec with a change, saved as JSON. */
function changed(context, change) {
  const spec = read(OURS);
  change(spec.components.schemas, spec);
  return scratch(context).write("newer.json", JSON.stringify(spec));
}

test("our spec is valid OpenAPI, and every action of our overlay applies", async () => {
  await SwaggerParser.validate(read(OURS));
  expect((await loadContract({ spec: OURS })).source.unusedActions).toEqual([]);
});

describe.runIf(hasShared)("the published document", () => {
  const PROSE = /^(description|summary|examples?|x-enum-descriptions|x-codeSamples)$/;
  const structure = (node, isFields = false) => {
    if (Array.isArray(node)) return node.map((item) => structure(item));
    if (typeof node !== "object" || node === null) return node;
    const kept = Object.entries(node).filter(([key]) => isFields || !PROSE.test(key));
    return Object.fromEntries(
      kept.map(([key, value]) => [key, structure(value, !isFields && key === "properties")]),
    );
  };

  test("has the same structure as ours", () =>
    expect(structure(read(OURS))).toEqual(structure(read(PUBLISHED_SPEC))));

  test("gives the same results as ours", async () => {
    const leak = editPayload("medcalc", (it) => ({ ...it, formula: "x" }));
    // What overlaps an instant answer is a matter of chance, so the checks that count overlaps are left out.
    const skip = ["v3.threads.busy", "*.resume"];
    const [ours, theirs] = [
      await runAgainst(leak, { skip }),
      await runAgainst(leak, { skip, spec: PUBLISHED_SPEC }),
    ];
    const outcomes = ({ results }) =>
      results.map(({ id, status, seen }) => [
        id,
        status,
        id.includes(".body.") && !id.endsWith("accepted") && seen,
      ]);
    expect(outcomes(theirs)).toEqual(outcomes(ours));
    expect(theirs.specCoverage.filter(({ change }) => change)).toEqual([]);
    expect(theirs.spec).toMatchObject({ file: "openapi.published.yaml", unusedActions: [] });
  });
});

describe("a changed spec", () => {
  test("makes a fifth tool valid, even one that was a known bad id", async (context) => {
    const spec = changed(context, (schemas) => schemas.AgentToolId.enum.push("slideDeck"));
    const knowsIt = editBody((body) =>
      Array.isArray(body.tools) ? { ...body, tools: body.tools.filter((id) => id !== "slideDeck") } : body,
    );
    expect(idsWith(await runAgainst(knowsIt, { apis: ["v3"] }), "fail")).toEqual(["v3.tools.unknown-id"]);
    expect(
      (await runAgainst(knowsIt, { apis: ["v3"], spec, limitedTools: ["drug", "slideDeck"] })).verdict,
    ).toBe("conformant");
    expect(idsWith(await runAgainst([], { profile: "free", spec }), "fail")).toContain("v3.body.accepted");
  });

  test("makes a payload field no leak", async (context) => {
    const spec = changed(context, (schemas) =>
      Object.assign(schemas.AgentToolPayloadMedcalc.properties, { score: { type: "number" } }),
    );
    const scored = editPayload("medcalc", (it) => ({ ...it, score: 4 }));
    const only = ["v3.payloads.trimmed"];
    expect((await runAgainst(scored, { only })).verdict).toBe("non-conformant");
    expect(await runAgainst(scored, { only, spec })).toMatchObject({
      verdict: "conformant",
      spec: { file: "newer.json" },
    });
  });

  test("has a new request field generated and checked", async (context) => {
    const spec = changed(context, (schemas) =>
      Object.assign(schemas.AgentChatRequest.properties, {
        depth: { type: "integer", minimum: 1, maximum: 3 },
      }),
    );
    const takesAny = editBody(({ depth: _, ...body }) => body);
    const report = await runAgainst(takesAny, { profile: "free", apis: ["v3"], spec });
    expect(idsWith(report, "fail")).toEqual(["v3.body.field-types"]);
    expect(resultOf(report, "v3.body.field-types").message).toContain("/depth");
  });

  test("takes an overlay after ours, and the report names each action that no longer applies", async (context) => {
    const spec = changed(context, (schemas) => delete schemas.AgentReference.properties.imageUrl);
    const actions = [
      { target: "$.components.schemas.AgentChatResponse", update: { required: ["cost"] } },
      { target: "$.components.schemas.Gone", remove: true },
    ];
    const overlays = [scratch(context).write("mine.yaml", JSON.stringify({ overlay: "1.0.0", actions }))];
    const report = await runAgainst([], { only: ["v3.json.schema"], spec, overlays });
    expect(resultOf(report, "v3.json.schema").message).toContain("/cost is missing");
    expect(report.spec).toMatchObject({
      overlays: ["built-in", "mine.yaml"],
      unusedActions: [expect.stringContaining("imageUrl"), "$.components.schemas.Gone"],
    });
  });

  test("may be recursive, in a request and in an answer", async (context) => {
    const tree = { $ref: "#/components/schemas/Tree" };
    const spec = changed(context, (schemas) => {
      const children = { type: "array", items: { ...tree, description: "A branch." } };
      schemas.Tree = { type: "object", properties: { size: { type: "integer" }, children } };
      schemas.AgentChatRequest.properties.tree = tree;
      schemas.AgentToolPayloadMedcalc.properties.tree = tree;
    });
    const { v3 } = await loadContract({ spec });
    const { payload } = v3.tools.find(({ id }) => id === "medcalc");
    const found = problems(payload.properties.tree, { children: [{ children: [{ size: "1", leak: 1 }] }] });
    expect(found.map(({ path }) => path).sort()).toEqual([
      "/children/0/children/0/leak",
      "/children/0/children/0/size",
    ]);
    const takesValid = editBody(({ tree, ...body }) =>
      tree === undefined || violations(payload.properties.tree, tree).length === 0 ? body : { ...body, tree },
    );
    const report = await runAgainst(takesValid, { profile: "free", only: ["v3.body"], spec });
    expect([report.verdict, messagesWith(report, "fail")]).toEqual(["conformant", []]);
  });

  test("may have a format that no validator knows, which is named and not checked", async (context) => {
    const doi = { type: "string", format: "doi" };
    const spec = changed(context, (schemas) => {
      schemas.AgentReference.properties.cites = { type: "array", prefixItems: [doi], items: doi };
    });
    const notices = [];
    await prepareRun({ mock: true, seed: 1, spec, onNotice: (line) => notices.push(line) });
    expect(notices).toEqual([expect.stringMatching(/not checked: the format doi\.$/)]);
  });

  test.for([
    [{ "x-region": "3" }, "pass", /Held/],
    [{ "x-region": "eu" }, "fail", /x-region is a string, not of type integer on a 200/],
    [{}, "fail", /x-region is missing on a 200/],
  ])("has a header that an overlay requires checked: %j", async ([headers, status, message], context) => {
    const update = { headers: { "X-Region": { required: true, schema: { type: "integer" } } } };
    const actions = [{ target: "$.paths['/api/chat/v2'].post.responses['200']", update }];
    const overlays = [scratch(context).write("mine.yaml", JSON.stringify({ overlay: "1.0.0", actions }))];
    const only = ["v2.http.required-headers", "v2.json.no-stream-headers"];
    const report = await runAgainst(setHeaders(headers), { only, overlays });
    expect(resultOf(report, only[0])).toMatchObject({ status, message: expect.stringMatching(message) });
    expect(resultOf(report, only[1]).status).toBe("pass");
  });

  test.for([
    [{ $ref: "other.yaml#/Turn" }, /\$ref to another file or a URL/],
    [{ $ref: "http://127.0.0.1:9/turn.json" }, /\$ref to another file or a URL/],
    [{ type: "strng" }, /cannot be used/],
  ])("is refused with %j in it", async ([schema, message], context) => {
    const spec = changed(context, (schemas) => Object.assign(schemas, { ConversationTurn: schema }));
    await expect(loadContract({ spec })).rejects.toThrow(message);
  });

  test("names the production server, which is refused without --allow-production", (context) =>
    withMock([], async (target, mock) => {
      const spec = changed(context, (_, document) =>
        Object.assign(document, { servers: [{ url: mock.url }] }),
      );
      const options = { ...target, spec, only: ["v3.auth"] };
      await expect(runConformance(options)).rejects.toThrow(/production server.*"onboard"/);
      expect(mock.calls).toEqual([]);
      expect((await runConformance({ ...options, allowProduction: true })).verdict).toBe("conformant");
    }));
});
