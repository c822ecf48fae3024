import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { resolveOptions } from "../commands/job/options.ts";
import { judgeFile } from "../commands/judge.ts";
import { loadContract } from "../lib/contract/load.ts";
import { judge } from "../lib/judge/judge.ts";
import { mapReferences, setInReferences } from "../lib/mock/edits/answers.ts";
import { insertBefore } from "../lib/mock/edits/frames.ts";
import { changeStatus, setHeaders, setJson } from "../lib/mock/edits/replies.ts";
import { parseHar } from "../lib/recording/har.ts";
import { splitHar } from "../lib/recording/split-har.ts";
import { renderTerminal } from "../lib/report/terminal.ts";
import { responseJson, streamOf } from "../lib/wire/read.ts";
import { catalogue } from "../suites/catalogue.ts";
import { chanceOf, withRun } from "../suites/drift/compare.ts";
import { driftChecks, driftOf } from "../suites/drift/drift.ts";
import { ShapeCounter } from "../suites/drift/shape.ts";
import { resultOf, runAgainst } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";
import { untidy } from "./helpers/untidy.ts";

const contract = await loadContract();
const ASKED = ["suggestions"];
const drifts = ({ results }) =>
  results.filter(({ id }) => id.includes(".drift.")).flatMap((it) => it.findings);
const hasDrift = (shape) =>
  Object.values(shape).some((paths) => Object.values(paths).some((it) => it.change?.drift));

/** Runs on one target, each with the report of the one before. */
function nights(context, common) {
  const folder = scratch(context);
  let [previous, seed] = [undefined, 0];
  return async (edits, options) => {
    const report = await runAgainst(edits, {
      ...common,
      seed: ++seed,
      previous,
      ...options,
    });
    // Every simulated run has the same id, which would make it one night judged again.
    previous = folder.write(`${seed}.json`, JSON.stringify({ ...report, runId: `night ${seed}` }));
    return report;
  };
}

test("the chance of a change is Fisher's", () => {
  expect(
    [chanceOf(2, 2, 2), chanceOf(5, 5, 5), chanceOf(9, 1, 1), chanceOf(3, 2, 1)].map((it) =>
      Math.round(1 / it),
    ),
  ).toEqual([6, 252, 10, 3]);
});

describe("drift", () => {
  const v2 = { only: ["v2.drift.missing", "v2.drift.types"] };
  const numbered = setInReferences({ firstAuthor: 7 });

  test("warns from one earlier report, with the counts, until it is undone", async (context) => {
    const night = nights(context, { only: [...v2.only, "v2.answer.utf8"] });
    expect(resultOf(await night([]), "v2.drift.types")).toMatchObject({
      status: "skip",
      message: /earlier report/,
    });
    const changed = [numbered, setJson(["vendor_metadata", "usage"], undefined)];
    const report = await night(changed);
    expect(report.verdict).toBe("conformant");
    expect(drifts(report).map(({ message }) => message)).toEqual(
      expect.arrayContaining([
        expect.stringMatching(
          /\/vendor_metadata\/usage was in each of 2 earlier responses, and is missing from the last 2$/,
        ),
        expect.stringMatching(
          /references\/\*\/firstAuthor was string in 2 earlier responses, and is number in the last 2$/,
        ),
      ]),
    );
    expect(drifts(await night(changed))).toHaveLength(drifts(report).length);
    expect((await night(changed, { strict: true })).verdict).toBe("non-conformant");
    const undone = await night([]);
    expect([drifts(undone), undone.changes.newlyFixed]).toEqual([[], v2.only]);
  });

  test("is accepted by a baseline, which excuses no other drift", async (context) => {
    const night = nights(context, { only: [...v2.only, "v2.answer.utf8"] });
    const baseline = scratch(context).write("known.yaml", "");
    await night([]);
    await night(numbered, { baseline, updateBaseline: true });
    const accepted = await night(numbered, { baseline, strict: true });
    expect([accepted.verdict, resultOf(accepted, "v2.drift.types").excused]).toEqual(["conformant", true]);
    const more = await night([numbered, setInReferences({ citationCount: "3" })], { baseline });
    expect(resultOf(more, "v2.drift.types")).toMatchObject({
      status: "warn",
      message: expect.stringContaining("citationCount"),
    });
    expect(resultOf(more, "v2.drift.types").excused).toBeUndefined();
  });

  test("shows how two targets differ, and what is new is listed once", async (context) => {
    const night = nights(context, { only: ["v3.drift.*", "v3.http.no-cors"] });
    await night([]);
    const usage = insertBefore("finish", { type: "data-usage", data: { systemPrompt: "Be brief." } });
    const edits = [usage, setHeaders({ "x-accel-buffering": undefined }), changeStatus(400, 422)];
    const other = { baseUrl: "http://127.0.0.1:2" };
    const report = await night(edits, other);
    expect(drifts(report).map(({ message }) => message)).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/the header x-accel-buffering was in each/),
        expect.stringMatching(/its status was 400 in 1 earlier response, and is 422/),
      ]),
    );
    expect(renderTerminal(report)).toContain(
      "v3 POST 200 stream: the frame data-usage, with /data/systemPrompt",
    );
    expect(JSON.stringify(report.shape)).not.toContain("Be brief");
    const next = await night(edits, other);
    expect([drifts(next), next.newOnWire]).toEqual([[], undefined]);
  });

  test("is seen in saved answers, whose private names stay out of the shape", async (context) => {
    const folder = scratch(context);
    const judged = (name, year, previous) => {
      const references = [{ sourceId: 1, kind: "paper", rank: year, "Jane Roe": 1, Roe: 1 }];
      const answer = { thread_id: "0b9f6c1e-52d7-4c43-8a55-6f1d2e7b9c30", answer: "Rest.", references };
      return judgeFile(folder.write("answer.json", JSON.stringify({ ...answer, message_id: name })), {
        apis: ["v3"],
        previous,
      });
    };
    for (const [at, year] of [2020, 2021, "2022", "2023"].entries()) {
      const report = await judged(`m${at}`, year, at > 0 ? folder.path(`${at - 1}.json`) : undefined);
      folder.write(`${at}.json`, JSON.stringify(report));
      expect(JSON.stringify(report.shape)).not.toContain("Roe");
      expect(drifts(report).length).toBe(at === 3 ? 1 : 0);
    }
  });
});

test("what the model and the papers decide is not drift", async () => {
  const shapes = [];
  for (let seed = 1; seed <= Number(process.env.DRIFT_NIGHTS ?? 6); seed++)
    shapes.push((await runAgainst(untidy(seed), { seed, only: ["*.drift.missing", "*.answer.utf8"] })).shape);
  // Nights are independent, so each order of them is another history.
  const orders = fc.sample(
    fc.shuffledSubarray(shapes, { minLength: 6, maxLength: Math.min(shapes.length, 30) }),
    {
      seed: 1,
      numRuns: shapes.length * 4,
    },
  );
  const alarms = orders.flatMap(([first, ...rest]) => {
    let history = first;
    return rest.map((shape) => {
      history = withRun(history, shape, ASKED);
      return hasDrift(history);
    });
  });
  if (process.env.DRIFT_NIGHTS)
    console.log(`${alarms.filter(Boolean).length} of ${alarms.length} nights show drift`);
  expect(alarms.filter(Boolean).length / alarms.length).toBeLessThanOrEqual(0.01);
});

test("a field of papers that is gone for good is drift once there are answers enough", async (context) => {
  const night = nights(context, { only: ["v2.drift.missing", "v2.answer.utf8"] });
  const noPmid = mapReferences(({ pmid: _, ...rest }) => rest);
  for (const _ of [1, 2, 3, 4]) await night([]);
  const inJson = async () =>
    drifts(await night(noPmid)).filter(({ at }) => at === "/vendor_metadata/references/*/pmid");
  expect([(await inJson()).length, (await inJson()).length]).toEqual([0, 1]);
});

/** The value with the member at these steps of a shape's path dropped, or given another type. */
function changedAt(value, [step, ...rest], how) {
  if (step === undefined) return how === "drop" ? undefined : typeof value === "string" ? 7 : "seven";
  if (typeof value !== "object" || value === null) return value;
  const [name, tag] = step.split(":");
  const members = Object.entries(value).map(([key, member]) => {
    const isMeant =
      name === "*"
        ? !/^[a-z]+$/i.test(key) && (!tag || [member.kind, member.tool].includes(tag))
        : key === name;
    return [key, isMeant ? changedAt(member, rest, how) : member];
  });
  return Array.isArray(value) ? members.map(([, it]) => it) : Object.fromEntries(members);
}

function changed(exchange, path, how) {
  const [, part, first, ...rest] = path.split("/");
  const { response } = exchange;
  if (part === "headers") {
    const { [first]: _, ...headers } = response.headers;
    return { ...exchange, response: { ...response, headers } };
  }
  const [type, tool] = first.split(":");
  const isMeant = ({ json }) => json?.type === type && (!tool || json.toolCallId === `call-${tool}`);
  const frameText = (frame) => {
    const data = isMeant(frame) ? JSON.stringify(changedAt(frame.json, rest, how)) : frame.data;
    return data ? `data: ${data}\n\n` : "";
  };
  const text =
    part === "body"
      ? JSON.stringify(changedAt(responseJson(exchange), [first, ...rest], how))
      : streamOf(exchange).frames.map(frameText).join("");
  const body = Buffer.from(text);
  return { ...exchange, response: { ...response, body, chunks: [{ at: response.at, end: body.length }] } };
}

test("any one path that the mock always sends draws a finding when it is dropped or retyped", async (context) => {
  const out = scratch(context).path("out");
  const { shape, target } = await runAgainst([], { out });
  const recording = parseHar(splitHar(readFileSync(join(out, "exchanges.har"))));
  const all = catalogue({ contract, scope: resolveOptions({}).scope }).checks;
  const counter = new ShapeCounter(contract);
  const kinds = recording.exchanges.map((it) => counter.outlineOf(it)?.kind);
  const findingsIn = (checks, exchanges, history) => {
    const run = { ...recording, exchanges };
    const bound = driftOf(checks, run, contract, { runId: "earlier", target, shape: history }).checks;
    return judge(bound, run, false).flatMap(({ findings }) => findings);
  };
  expect(findingsIn(all, recording.exchanges, shape)).toEqual([]);

  const month = Array(29)
    .fill(shape)
    .reduce((history, night) => withRun(history, night, ASKED), shape);
  // A change to a frame is in every stream, as it is when the mock is edited. Any other is in one kind of response.
  const scopeOf = (kind, path) =>
    path.startsWith("/frames") ? kind?.replace(/ .* (stream|declined)$/, " stream") : kind;
  const paths = Object.entries(shape).flatMap(([kind, all]) =>
    Object.entries(all).flatMap(([path, { always, types }]) => {
      const hasType = /^\/(body|frames\/[^/]+)\//.test(path) && !types.any && !types.null;
      const ways = always ? ["drop", ...(hasType ? ["retype"] : [])] : [];
      return ways.map((how) => JSON.stringify({ scope: scopeOf(kind, path), path, how }));
    }),
  );
  const changes = [...new Set(paths)].map((it) => JSON.parse(it));
  const length = Math.min(Number(process.env.DRIFT_CHANGES ?? 30), changes.length);
  const [tried] = fc.sample(fc.shuffledSubarray(changes, { minLength: length, maxLength: length }), {
    seed: 1,
    numRuns: 1,
  });
  const late = [];
  for (const { scope, path, how } of tried) {
    const isInScope = (_, at) => scopeOf(kinds[at], path) === scope;
    const edited = (at) =>
      recording.exchanges.map((it, index) => (isInScope(it, index) ? changed(it, at, how) : it));
    const own = edited(path).filter(isInScope);
    if (findingsIn(driftChecks(), own, shape).length > 0) continue;
    // Writing a body out again can itself be a finding, so the count is compared with that of a change to nothing.
    const countIn = (exchanges) =>
      findingsIn(
        all,
        exchanges.filter((it) => scope.startsWith(it.api) && it.response?.status === 200),
        shape,
      ).length;
    if (countIn(edited(path)) > countIn(edited(path.replace(/[^/]+$/, "nothing")))) continue;

    // One night cannot tell this from chance: the model or the papers decide it, or a run has only one such answer.
    late.push(`${scope} ${path}`);
    const night = driftOf(driftChecks(), { ...recording, exchanges: own }, contract).shape;
    expect(late.at(-1)).toMatch(/\*|:|declined|\/frames\/[^/]+$|evidence_levels|doi_reference_map/);
    expect(hasDrift(withRun(withRun(month, night, ASKED), night, ASKED)), late.at(-1)).toBe(true);
  }
  expect(late.length / tried.length, late.join("\n")).toBeLessThan(0.1);
  if (process.env.DRIFT_CHANGES)
    console.log(`${late.length} of ${tried.length} need a longer history:\n${late.join("\n")}`);
});
