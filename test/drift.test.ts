import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { judgeFile } from "../commands/judge.ts";
import { knownOfMock } from "../commands/mock.ts";
import { runConformance } from "../commands/run.ts";
import { chanceOf } from "../lib/basics/chance.ts";
import { judge } from "../lib/judge/judge.ts";
import { mapReferences, setInReferences } from "../lib/mock/edits/answers.ts";
import { insertBefore } from "../lib/mock/edits/frames.ts";
import { changeStatus, setHeaders, setJson } from "../lib/mock/edits/replies.ts";
import { when } from "../lib/mock/edits/when.ts";
import { Privacy } from "../lib/privacy/privacy.ts";
import { responseJson, streamOf } from "../lib/wire/read.ts";
import { withRun } from "../suites/drift/compare.ts";
import { driftChecks, driftOf } from "../suites/drift/drift.ts";
import { responsesIn } from "../suites/drift/responses.ts";
import { FAULTS } from "../suites/faults.ts";
import {
  ALL_CHECKS,
  contract,
  drifted,
  driftsOf,
  recorded,
  responsesOf,
  SOME_TIME,
  switching,
} from "./helpers/drift.ts";
import { faultNamed, resultOf, withMock, withSimulation } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";
import { entry, harOf, METADATA, overheard } from "./helpers/traffic.ts";
import { untidy } from "./helpers/untidy.ts";
import { DAY_MS } from "./simulation/night.ts";

/** Fields whose types no document gives, so that only drift can judge them. */
const UNDOCUMENTED = when({ api: "v2" }, setInReferences({ rank: "1", shelf: "a" }));

/** Runs on one target, a day apart, each with a new seed and the report of the one before. */
function nights(context, common) {
  const folder = scratch(context);
  let [previous, seed] = [undefined, 0];
  return async (edits, options) => {
    const run = async (target) => {
      await new Promise((resolve) => target.clock.after(seed * DAY_MS, resolve));
      return runConformance({ ...target, ...knownOfMock({}), ...common, seed, previous, ...options });
    };
    const report = await withSimulation([UNDOCUMENTED, edits].flat(), run, undefined, ++seed);
    previous = folder.write(`${seed}.json`, JSON.stringify(report));
    return report;
  };
}

const messagesOf = (report) => driftsOf(report).map(({ message }) => message);
const idsOf = (report) =>
  driftsOf(report)
    .map(({ id }) => id)
    .sort();
const timeOf = ({ startedAt }) => `${startedAt.slice(0, 10)} ${startedAt.slice(11, 19)} UTC`;
const between = (last, first) => `after the run of ${timeOf(last)} and by that of ${timeOf(first)}`;

const privacy = new Privacy(contract, "run");
const V2 = { only: ["v2.drift.*", "v2.answer.utf8"] };
const renumbered = setInReferences({ rank: 7 });
const noUsage = setJson(["vendor_metadata", "usage"], undefined);
const noPmid = mapReferences(({ pmid: _, ...rest }) => rest);

test("the chance of a change is Fisher's", () => {
  expect(
    [chanceOf(2, 2, 4), chanceOf(5, 5, 10), chanceOf(1, 1, 10), chanceOf(1, 2, 5)].map((it) =>
      Math.round(1 / it),
    ),
  ).toEqual([6, 252, 10, 3]);
});

describe("drift", () => {
  test("warns from one earlier report, with its own id, rate and mark, until it is undone", async (context) => {
    const night = nights(context, V2);
    expect(resultOf(await night([]), "v2.drift.types")).toMatchObject({
      status: "skip",
      message: /earlier report/,
    });
    const changed = [renumbered, noUsage];
    const report = await night(changed);
    expect(report.verdict).toBe("conformant");
    expect(idsOf(report)).toEqual([
      "v2.drift.missing:missing:/vendor_metadata/usage",
      "v2.drift.types:wrong-type:/vendor_metadata/references/*/rank",
      "v2.drift.types:wrong-type:data-references /data/*/rank",
    ]);
    expect(driftsOf(report).map(({ count, of }) => [count, of])).toEqual(Array(3).fill([2, 2]));
    expect(messagesOf(report).join()).toContain(
      "/vendor_metadata/usage was an object in 2 earlier responses, and is absent in the last 2",
    );
    const inList = driftsOf(report).find(({ frame }) => frame);
    expect(inList.mark.pointer).toBe("/data/0/rank");
    expect(inList.excerpt.lines.find(({ marked }) => marked).text).toContain("rank");
    expect(idsOf(await night(changed))).toEqual(idsOf(report));
    expect((await night(changed, { strict: true })).verdict).toBe("non-conformant");
    const free = await night([], { profile: "free" });
    expect([driftsOf(free), free.changes.newlyFixed]).toEqual([[], []]);
    const undone = await night([]);
    expect([driftsOf(undone), undone.changes.newlyFixed.sort()]).toEqual([
      [],
      ["v2.drift.missing", "v2.drift.types"],
    ]);
  });

  test("is accepted by a baseline, which excuses no other drift", async (context) => {
    const night = nights(context, V2);
    const baseline = scratch(context).write("known.yaml", "");
    await night([]);
    await night(renumbered, { baseline, updateBaseline: true });
    const accepted = await night(renumbered, { baseline, strict: true });
    expect([accepted.verdict, resultOf(accepted, "v2.drift.types").excused]).toEqual(["conformant", true]);
    const more = await night([renumbered, setInReferences({ shelf: 3 })], { baseline });
    expect(resultOf(more, "v2.drift.types")).toMatchObject({
      status: "warn",
      message: expect.stringContaining("shelf"),
    });
    expect(resultOf(more, "v2.drift.types").excused).toBeUndefined();
  });

  test("shows how two targets differ", async (context) => {
    const night = nights(context, { only: ["v3.drift.*", "v3.http.no-cors"] });
    await night([]);
    const edits = [
      setHeaders({ "x-accel-buffering": undefined }),
      when(({ method }) => method === "OPTIONS", changeStatus(404, 405)),
    ];
    const other = { baseUrl: "http://127.0.0.1:2" };
    expect(messagesOf(await night(edits, other))).toEqual(
      expect.arrayContaining([
        expect.stringContaining("x-accel-buffering was a string in"),
        expect.stringContaining("its status was 404 in 1 earlier response, and is 405"),
      ]),
    );
    expect(driftsOf(await night(edits, other))).toEqual([]);
  });

  test("in a new frame warns on each night that has it, until it is accepted", async (context) => {
    const night = nights(context, { only: ["v3.drift.frames"] });
    const baseline = scratch(context).write("known.yaml", "");
    const usage = insertBefore("finish", { type: "data-usage", data: { systemPrompt: "Be brief." } });
    const [last, first] = [await night([]), await night(usage)];
    for (const report of [first, await night(usage)]) {
      expect(idsOf(report)).toEqual(["v3.drift.frames:undocumented:data-usage"]);
      expect(messagesOf(report)[0]).toContain(between(last, first));
      expect(JSON.stringify(report)).not.toMatch(/Be brief|systemPrompt/);
    }
    const [gone, back] = [await night([]), await night(usage, { baseline, updateBaseline: true })];
    expect(gone.changes.newlyFixed).toEqual(["v3.drift.frames"]);
    expect(messagesOf(back)[0]).toContain(between(gone, back));
    expect(resultOf(await night(usage, { baseline }), "v3.drift.frames").excused).toBe(true);
  });

  test("is seen beside a failure that lasts", async (context) => {
    const night = nights(context, V2);
    const lasting = [faultNamed("v2-no-run-id-header").edit, faultNamed("v2-tokens-as-text").edit];
    await night(lasting);
    expect(idsOf(await night([...lasting, renumbered]))).toHaveLength(2);
  });

  test("is seen in saved answers, whose private names and breaches stay out of the shape", async (context) => {
    const folder = scratch(context);
    const judged = (at, rank, extra) => {
      const vendor_metadata = {
        rank,
        "Jane Roe": 1,
        Roe: 1,
        chart: { roe: 1 },
        usage: { input_tokens: extra },
      };
      const answer = { answer: `Rest for ${at} days.`, metadata: {}, vendor_metadata };
      const previous = at > 0 ? folder.path(`${at - 1}.json`) : undefined;
      return judgeFile(folder.write("answer.json", JSON.stringify(answer)), {
        apis: ["v2"],
        only: ["v2.drift.*"],
        previous,
      });
    };
    for (const [at, rank] of [1, 2, "3", "4"].entries()) {
      const report = await judged(at, rank, rank);
      folder.write(`${at}.json`, JSON.stringify(report));
      expect(JSON.stringify(report.shape)).not.toMatch(/roe/i);
      expect(idsOf(report)).toEqual(at === 3 ? ["v2.drift.types:wrong-type:/vendor_metadata/rank"] : []);
    }
  });

  test("is seen in a frame that comes once, late in long traffic", async (context) => {
    const folder = scratch(context);
    const sent = { question: "Why?", metadata: METADATA };
    const answerBy = (edits) => withMock(edits, ({ baseUrl }) => overheard(baseUrl, "v2", sent));
    const [usual, odd] = [
      await answerBy([]),
      await answerBy(insertBefore("finish", { type: "data-jane-roe" })),
    ];
    const judged = (answers, previous) =>
      judgeFile(folder.write("traffic.har", harOf(answers.map((it, at) => entry({ ...it, at })))), {
        only: ["v2.drift.*"],
        previous,
      });
    const previous = folder.write("previous.json", JSON.stringify(await judged([usual])));
    const report = await judged([...Array(220).fill(usual), odd], previous);
    expect(idsOf(report)).toEqual(["v2.drift.frames:undocumented:*"]);
    expect(JSON.stringify(report)).not.toContain("jane");
  });

  test("starts afresh after a report of 0.2.0, whose shape may hold a fault", async (context) => {
    const night = nights(context, V2);
    const released = JSON.parse(readFileSync("test/released/v1/report.json", "utf8"));
    const shape = { "v2 requests": { "/question left out": { types: { 200: 9 }, seen: 9 } } };
    const previous = scratch(context).write("old.json", JSON.stringify({ ...released, shape }));
    const report = await night([], { previous });
    expect([report.changes.previousRunId, driftsOf(report)]).toEqual([released.runId, []]);
  });
});

test("a drift's two dates are those of the runs around its change, however late it counts", async (context) => {
  const profiles = fc.array(fc.constantFrom("standard", "standard", "free"), { minLength: 2, maxLength: 3 });
  for (const [before, after] of fc.sample(fc.tuple(profiles, profiles), { seed: 3, numRuns: 2 })) {
    const night = nights(context, V2);
    const [old, changed] = [[], []];
    for (const profile of [...Array(4).fill("standard"), ...before]) old.push(await night([], { profile }));
    for (const profile of [...after, "standard", "standard"])
      changed.push(await night([noUsage, noPmid], { profile }));
    const [shown, showing] = [old, changed].map((some) => some.filter(({ usage }) => usage.answers > 0));
    // A field of papers may be absent by chance, so it takes more answers than one night has.
    expect(idsOf(showing[0])).toEqual(["v2.drift.missing:missing:/vendor_metadata/usage"]);
    expect(idsOf(showing[1])).toContain("v2.drift.missing:missing:/vendor_metadata/references/*/pmid");
    for (const message of showing.flatMap(messagesOf))
      expect(message).toContain(between(shown.at(-1), showing[0]));
  }
});

// The system tests try every fault.
test("a fault is no drift when it comes or goes, whichever checks are selected", async (context) => {
  const driftBy = await switching(scratch(context));
  const sample = fc.sample(fc.constantFrom(...FAULTS), { seed: 1, numRuns: 6 });
  const hard = ["v3-404-is-flat", "v3-debug-frame", "v2-delta-renamed", "v2-no-run-id-header"].map(
    faultNamed,
  );
  for (const fault of [...sample, ...hard])
    expect(await driftBy(fault, { only: ["*.drift.*"] }), fault.name).toEqual({ on: [], off: [] });
});

test("fixing a loose body schema is no drift, even under --strict", async (context) => {
  const night = nights(context, { only: ["*.drift.*", "*.body.*"], profile: "free" });
  const loose = ["v3-unknown-fields-dropped", "v3-stream-text-coerced", "v3-empty-question-accepted"];
  const edits = loose.map((name) => faultNamed(name).edit);
  expect((await night(edits)).verdict).toBe("non-conformant");
  await night(edits);
  const fixed = await night([], { strict: true });
  expect([fixed.verdict, resultOf(fixed, "v3.drift.statuses").status]).toEqual(["conformant", "pass"]);
});

test("what the model and the papers decide is not drift", async (context) => {
  const [folder, runs] = [scratch(context), []];
  for (let seed = 1; seed <= Number(process.env.DRIFT_NIGHTS ?? 6); seed++) {
    const options = { seed, only: ["*.drift.missing", "*.answer.utf8"] };
    runs.push((await recorded(untidy(seed), folder.path(`${seed}`), options)).responses);
  }
  // Nights are independent, so each order of them is another history.
  const orders = fc.shuffledSubarray(runs, { minLength: 6, maxLength: Math.min(runs.length, 30) });
  const alarms = fc.sample(orders, { seed: 1, numRuns: runs.length * 4 }).flatMap(([first, ...rest]) => {
    let history = withRun({}, first, SOME_TIME);
    return rest.map((responses) => {
      history = withRun(history, responses, SOME_TIME);
      return drifted(history).length > 0;
    });
  });
  if (process.env.DRIFT_NIGHTS)
    console.log(`${alarms.filter(Boolean).length} of ${alarms.length} nights show drift`);
  expect(alarms.filter(Boolean).length / alarms.length).toBeLessThanOrEqual(0.01);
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
  const { report, recording, responses } = await recorded([], scratch(context).path("out"));
  const { shape, target } = report;
  const kinds = recording.exchanges.map((it) => responsesIn([it], new Map(), contract)[0]?.kind);
  const findingsIn = (exchanges, checks) => {
    const run = { ...recording, exchanges };
    const bound = driftOf(checks, run, contract, { runId: "earlier", target, shape }).checks;
    return judge(bound, run, { strict: false, privacy }).flatMap(({ findings }) => findings);
  };
  expect(findingsIn(recording.exchanges, ALL_CHECKS)).toEqual([]);

  const month = Array(29)
    .fill(responses)
    .reduce((history, night) => withRun(history, night, SOME_TIME), shape);
  // A change to a frame is in every stream, as it is when the mock is edited. Any other is in one kind of response.
  const scopeOf = (kind, path) =>
    path.startsWith("/frames") ? kind?.replace(/ .* (stream|declined)$/, " stream") : kind;
  const paths = Object.entries(shape).flatMap(([kind, all]) =>
    Object.entries(all).flatMap(([path, { types }]) => {
      const isAlways = !kind.endsWith("requests") && !types.absent && /^\/.*\/[^*/][^/]*$/.test(path);
      const hasType = /^\/(body|frames\/[^/]+)\//.test(path) && !types.anything && !types.null;
      const ways = isAlways ? ["drop", ...(hasType ? ["retype"] : [])] : [];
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
    if (findingsIn(own, driftChecks()).length > 0) continue;
    // Writing a body out again can itself be a finding, so the count is compared with that of a change to nothing.
    const countIn = (exchanges) =>
      findingsIn(
        exchanges.filter((it) => scope.startsWith(it.api) && it.response?.status === 200),
        ALL_CHECKS,
      ).length;
    if (countIn(edited(path)) > countIn(edited(path.replace(/[^/]+$/, "nothing")))) continue;

    // One night cannot tell this from chance: the model or the papers decide it, or a run has only one such answer.
    late.push(`${scope} ${path}`);
    const night = responsesOf({ ...recording, exchanges: own });
    expect(late.at(-1)).toMatch(/\*|:|declined|\/frames\/[^/]+$|evidence_levels|doi_reference_map/);
    expect(drifted(withRun(withRun(month, night, SOME_TIME), night, SOME_TIME)), late.at(-1)).not.toEqual([]);
  }
  expect(late.length / tried.length, late.join("\n")).toBeLessThan(0.1);
  if (process.env.DRIFT_CHANGES)
    console.log(`${late.length} of ${tried.length} need a longer history:\n${late.join("\n")}`);
});
