import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { dig, pointer } from "../basics/json.ts";
import { loadContract } from "../contract/load.ts";
import { violations } from "../contract/validate.ts";
import { isValidBody } from "../mock/route/validate.ts";
import { invalidCases, invalidEdges, withMistake } from "./mistakes.ts";
import { shrink } from "./shrink.ts";
import { sample, valid } from "./valid.ts";
import { validEdgeBodies } from "./valid-edges.ts";

const contract = await loadContract();
const RUNS = { seed: 1, numRuns: 300 };

// The mock's validator shares nothing with the spec, so it is a second opinion.
describe.for(["v3", "v2"])("%s", (api) => {
  const schema = contract[api].request;
  const expectValid = (body) => {
    expect([violations(schema, body), isValidBody[api](body)]).toEqual([[], true]);
  };
  const expectOneMistake = ({ body, mistake }) => {
    const found = violations(schema, body);
    expect([found.length, isValidBody[api](body)]).toEqual([1, false]);
    expect(pointer(mistake.path).startsWith(found[0].path)).toBe(true);
  };

  test("generated valid bodies are valid", () => fc.assert(fc.property(valid(schema), expectValid), RUNS));

  test("valid edges are valid", () => {
    for (const { body } of validEdgeBodies(schema, {}, 1)) expectValid(body);
  });

  test("a known edge keeps its one mistake in any random body", () => {
    const edges = fc.constantFrom(...invalidEdges(schema, sample(schema), "qname"));
    const cases = edges.chain((edge) => withMistake(schema, edge).map((body) => ({ ...edge, body })));
    const check = (found) => {
      expectOneMistake(found);
      expect(dig(found.body, ...found.mistake.path)).toEqual(found.mistake.value);
    };
    fc.assert(fc.property(cases, check), RUNS);
  });

  test("a random mistake breaks exactly one rule, and its twin none", () => {
    const check = (found) => {
      expectOneMistake(found);
      expectValid(found.twin);
    };
    fc.assert(fc.property(invalidCases(schema, valid(schema)), check), RUNS);
  });

  test("each field meets each wrong type among the known edges", () => {
    const edges = invalidEdges(schema, sample(schema), "qname");
    edges.forEach(expectOneMistake);
    const kind = (value) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
    for (const [name, field] of Object.entries(schema.properties)) {
      const wrong = edges.filter(
        ({ mistake }) => mistake.rule === "type" && pointer(mistake.path) === `/${name}`,
      );
      const kinds = [
        ...(field.anyOf ?? [field]).map(({ type }) => type),
        ...wrong.map(({ mistake }) => kind(mistake.value)),
      ];
      expect([...new Set(kinds)].sort()).toEqual(["array", "boolean", "null", "number", "object", "string"]);
    }
  });
});

test("shrinking finds the one character that fails, in any body, within thirty tries", () => {
  const schema = contract.v3.request;
  const plainest = sample(schema);
  const check = async (drawn, before, after) => {
    let tries = 0;
    const stillFails = async ({ question }) => ++tries && question.includes("\0");
    const allowed = (body) => violations(schema, body).length === 0;
    const body = { ...drawn, question: `${before}\0${after}` };
    expect(await shrink(body, { plainest, allowed, stillFails })).toEqual({ question: "\0" });
    expect(tries).toBeLessThanOrEqual(30);
  };
  const words = fc.string({ maxLength: 200, size: "max" });
  return fc.assert(fc.asyncProperty(valid(schema), words, words, check), { ...RUNS, numRuns: 100 });
});
