import { describe, expect, test } from "vitest";
import { SCENARIOS } from "../lib/mock/scenarios/index.ts";
import { idsWith, messagesWith, resultOf, runWith } from "./helpers/run.ts";

const legal = SCENARIOS.filter((scenario) => scenario.legal).map((it, at) => ({ ...it, seed: at }));

test("there are at least 25 legal scenarios", () => expect(legal.length).toBeGreaterThanOrEqual(25));

/** Most scenarios touch only answers, so they are spared the hundreds of invalid bodies. */
const ON_ERRORS = /wording|order-of-errors|occasional|restart|one-524|one-plain|header|escaped|gzip|instant/;
const MISTAKES = [
  "v2.body",
  "v3.tools.unknown-id",
  ...["field-types", "country", "thread-id", "not-object"].map((name) => `v3.body.${name}`),
];

/** These change no byte of the other API, whose half of the run would be that of the plain mock. */
const ONLY_IN = {
  v3: [
    "documented-shape",
    "sdk-frames",
    "free-tool-halves",
    "late-data",
    "large-handout",
    "tools-unused",
    "references-carried-over",
    "one-tool-key",
    "no-tool-key",
    "other-order-of-errors",
    "short-threads",
    "lock-lingers",
    "own-data-parts",
    "refused-tool-call",
    "step-tried-again",
  ],
  v2: [
    "done-after-v2-finish",
    "interim-doi-maps",
    "metadata-on-events",
    "vendor-metadata-grows",
    "flat-v2-events",
    "stopped-without-run",
    "progress-and-links",
  ],
};

describe.concurrent("a legal server is conformant", () => {
  test.for(legal)("$name", async (scenario, { expect }) => {
    const { name, warns = [], mayWarn, seed } = scenario;
    const skip = ON_ERRORS.test(name) ? [] : MISTAKES;
    const api = Object.keys(ONLY_IN).find((it) => ONLY_IN[it].includes(name));
    const report = await runWith(scenario, { seed, skip, apis: api && [api] });
    expect(messagesWith(report, "fail").join("\n")).toBe("");
    expect(report.blockers.join()).toBe("");
    if (!mayWarn)
      expect(idsWith(report, "warn").sort(), messagesWith(report, "warn").join("\n")).toEqual(
        warns.toSorted(),
      );
    expect(report.verdict).toBe("conformant");
    expect(report.usage.answers).toBeLessThanOrEqual(30);
  });
});

describe("what a legal server does not show is not passed", () => {
  const run = (name, only) => {
    const scenario = SCENARIOS.find((it) => it.name === name);
    return runWith(scenario, { only: [only] }).then((report) => resultOf(report, only));
  };

  test.for([
    ["tools-unused", "v3.tools.delivers.medcalc", "inconclusive", /left medcalc unused/],
    ["tools-unused", "v3.payloads.trimmed", "inconclusive", /No tool gave a payload/],
    ["one-tool-key", "v3.tools.delivers.priorAuth", "skip", /key lacks priorAuth/],
    ["one-tool-key", "v3.payloads.source-id", "skip", /key lacks medcalc/],
    ["nothing-refused", "v3.refusal.json", "inconclusive", /answered VERA_REFUSED_QUESTION/],
    ["no-citations", "v3.references.citations", "inconclusive", /No answer had a citation/],
    ["instant", "v3.threads.busy", "inconclusive", /ended too quickly/],
    ["instant", "v2.stream.live", "inconclusive", /too fast/],
  ])("%s: %s", async ([name, id, status, message]) => {
    expect(await run(name, id)).toMatchObject({ status, message: expect.stringMatching(message) });
  });
});
