// The mock cannot lie: whatever it is programmed to send, `judge` finds no failure in it.
import fc from "fast-check";
import { expect, test } from "vitest";
import { Double } from "../commands/double/double.ts";
import { whyNotCombined } from "../commands/double/stub.ts";
import { judgeFile } from "../commands/judge.ts";
import { setupOf } from "../commands/mock.ts";
import { loadContract } from "../lib/contract/load.ts";
import { text, valid } from "../lib/generate/valid.ts";
import { SCENARIOS } from "../lib/mock/scenarios/index.ts";
import { API } from "../lib/model/api/apis.ts";
import { ALL_TOOLS } from "./helpers/mock-client.ts";
import { messagesWith, resultOf, runWith } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";
import { entry, harOf, METADATA } from "./helpers/traffic.ts";

const { v3, v2 } = await loadContract();
const RUNS = 120;
const some = (fields, requiredKeys = []) => fc.record(fields, { requiredKeys });
const id = fc.integer({ min: 1, max: 3 });
const tag = fc
  .tuple(fc.constantFrom("cite", "calculator", "figure"), id)
  .map(([name, n]) => `<${name} index="${n}"/>`);
const answer = fc
  .array(fc.oneof({ arbitrary: text, weight: 5 }, tag, fc.constant("[1]")), { maxLength: 3 })
  .map((it) => it.join(" "));
const reference = fc.oneof(
  {
    arbitrary: some({ sourceId: id, kind: valid(v3.reference.properties.kind), title: text }, [
      "sourceId",
      "kind",
    ]),
    weight: 6,
  },
  valid(v3.reference),
);
const output = fc.oneof(
  ...v3.tools
    .filter((it) => it.payload)
    .map(({ id, payload }) => fc.record({ tool: fc.constant(id), output: valid(payload) })),
);
const paper = some(
  Object.fromEntries(v2.reference.required.map((name) => [name, fc.option(text)])),
  v2.reference.required,
);
const REPLIES = {
  v3: some({
    answer,
    references: fc.array(reference, { maxLength: 3 }),
    tool_outputs: fc.array(output, { maxLength: 2 }),
    suggestions: valid(v3.suggestions),
  }),
  v2: some(
    {
      answer,
      vendor_metadata: some({
        references: fc.array(paper, { maxLength: 2 }),
        evidence_levels: fc.dictionary(text, valid(v2.evidenceLevel), { maxKeys: 1 }),
        usage: valid(v2.vendor.properties.usage),
      }),
    },
    ["answer"],
  ),
};
const BODIES = {
  v3: some({ tools: fc.subarray(ALL_TOOLS), suggestions: fc.boolean() }),
  v2: fc.constant({ metadata: METADATA }),
};

function heard({ endpoint }, api, sent) {
  const request = {
    method: "POST",
    path: API[api].path,
    headers: { "x-api-key": "mock-key-main" },
    rawBody: JSON.stringify(sent),
  };
  const { status, headers, pieces } = endpoint.take(request).wire;
  return {
    api,
    sent,
    status,
    headers: Object.fromEntries(headers),
    text: String(Buffer.concat(pieces.map(({ bytes }) => bytes))),
  };
}

async function judged(context, all) {
  const har = harOf(all.map((it, at) => entry({ ...it, at })));
  const report = await judgeFile(scratch(context).write("mock.har", har), {});
  expect(report.usage.requests).toBe(all.length);
  return report;
}

test.for(["v3", "v2"])(
  "any %s stub that is accepted is served without a breach, in either lane",
  async (api, context) => {
    const cases = fc.sample(fc.tuple(REPLIES[api], fc.array(BODIES[api], { minLength: 2, maxLength: 2 })), {
      seed: 22,
      numRuns: api === "v3" ? RUNS : RUNS / 3,
    });
    const served = cases.map(([reply, bodies]) => {
      const double = new Double(setupOf({}));
      if (double.stub(JSON.parse(JSON.stringify({ when: { api }, reply }))).length > 0) return [];
      return bodies.flatMap((body) =>
        [true, false].map((stream) => heard(double, api, { question: "Why?", ...body, stream })),
      );
    });
    const accepted = served.filter((it) => it.length > 0).length;
    expect([accepted > cases.length / 8, accepted < cases.length]).toEqual([true, true]);
    const report = await judged(context, served.flat());
    // One slip only warns, but a stub would repeat it.
    const slips = report.results.filter(
      ({ level, slip, status }) => level === "MUST" && slip && status === "warn",
    );
    expect([...messagesWith(report, "fail"), ...slips.map(({ id, message }) => `${id}: ${message}`)]).toEqual(
      [],
    );
  },
);

test("legal scenarios that combine are still legal together", async (context) => {
  const names = SCENARIOS.filter(
    ({ legal, mayWarn, options, name }) => legal && !mayWarn && !options && name !== "gzip",
  ).map(({ name }) => name);
  const picks = fc.sample(fc.subarray(names, { minLength: 2, maxLength: 6 }), {
    seed: 22,
    numRuns: RUNS / 3,
  });
  const all = picks
    .filter((scenario) => !whyNotCombined(scenario))
    .flatMap((scenario) => {
      const double = new Double(setupOf({ scenario }));
      const question = scenario.join(" ");
      return [
        heard(double, "v3", { question: `A score? ${question}`, tools: ["medcalc"] }),
        heard(double, "v2", { question, metadata: METADATA }),
      ];
    });
  const { results } = await judged(context, all);
  const failures = results.flatMap(({ id, findings }) =>
    findings
      .filter(({ status }) => status === "fail")
      .map(({ exchange }) => `${id}: ${all[exchange - 1].sent.question}`),
  );
  expect(failures).toEqual([]);
});

test("a citation that is a link is read, and must lead to a reference", async () => {
  const { edit } = SCENARIOS.find(({ name }) => name === "progress-and-links");
  const statusWith = async (change) => {
    const report = await runWith(
      { edit: [{ answer: (it) => ({ ...it, ...change }) }, edit] },
      { only: ["v2.references.markers"] },
    );
    return resultOf(report, "v2.references.markers").status;
  };
  const unmapped = (doi) => ({ text: `See [1](https://doi.org/${doi}).`, referenceMap: {} });
  expect([
    await statusWith({}),
    await statusWith(unmapped("10.5555/mock.2024.001")),
    await statusWith(unmapped("10.1/other")),
  ]).toEqual(["pass", "pass", "warn"]);
});
