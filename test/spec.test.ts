import { readFileSync } from "node:fs";
import SwaggerParser from "@apidevtools/swagger-parser";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { runConformance } from "../commands/run.ts";
import { loadContract } from "../lib/contract/load.ts";
import { editPayload } from "../lib/mock/edits/answers.ts";
import { editBody } from "../lib/mock/edits/requests.ts";
import { hasShared, PUBLISHED_SPEC } from "./helpers/documents.ts";
import { idsWith, resultOf, runAgainst, withMock } from "./helpers/run.ts";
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
    const [ours, theirs] = [await runAgainst(leak), await runAgainst(leak, { spec: PUBLISHED_SPEC })];
    const outcomes = ({ results }) => results.map(({ id, status, seen }) => [id, status, seen]);
    expect(outcomes(theirs)).toEqual(outcomes(ours));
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
    expect((await runAgainst(knowsIt, { apis: ["v3"], spec })).verdict).toBe("conformant");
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
