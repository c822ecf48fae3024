import { describe, expect, test } from "vitest";
import { prepareRun, runConformance } from "../commands/run.ts";
import { items, parseJson } from "../lib/basics/json.ts";
import { editPrompt } from "../lib/mock/edits/answers.ts";
import { failWith } from "../lib/mock/edits/requests.ts";
import { when } from "../lib/mock/edits/when.ts";
import { whenSent } from "../suites/shared/fault-kit.ts";
import { faultNamed, resultOf, runAgainst, runWith, withMock, withSimulation } from "./helpers/run.ts";

/** The bodies of the requests that were not answered, in the order that they arrived. */
const freeBodies = (options) =>
  withSimulation([], async (target, mock) => {
    await runConformance({ ...target, ...options });
    return mock.calls.filter((it) => it.route === "chat" && !it.answer).map(({ rawBody }) => rawBody);
  });

/** A body without what any seed changes anyway: the order of its keys, its made-up thread and its case references. */
function essence(text) {
  const sorted = (_, it) =>
    it?.constructor === Object
      ? Object.fromEntries(Object.entries(it).sort(([a], [b]) => a.localeCompare(b)))
      : it;
  const plain = JSON.stringify(parseJson(text), sorted) ?? text;
  return plain.replace(/[\da-f]{8}-[\da-f-]{26,28}|REF-\w+/g, "");
}

test("two seeds differ in at least half of their free requests, and one seed gives the same run", async () => {
  const [first, again, other] = await Promise.all([1, 1, 2].map((seed) => freeBodies({ seed })));
  expect(again).toEqual(first);
  const known = new Set(first.map(essence));
  expect(other.filter((it) => !known.has(essence(it))).length / other.length).toBeGreaterThan(0.5);
});

describe("a higher --max-requests", () => {
  const options = { profile: "free", topics: ["strict-bodies"] };

  test("buys more random cases where no rate is in force", async () => {
    const [usual, more] = await Promise.all(
      [undefined, 650].map((maxRequests) => freeBodies({ ...options, maxRequests })),
    );
    expect(more.length - usual.length).toBe(300);
    expect(new Set(more.map(essence)).size - new Set(usual.map(essence)).size).toBeGreaterThan(250);
  });

  test("buys none where requests are paced", async () => {
    const planned = async (maxRequests) =>
      (await prepareRun({ mock: true, seed: 1, rate: 60, maxRequests })).plan.cost;
    expect(await planned(5000)).toEqual(await planned(undefined));
  });
});

describe("a free failure is shrunk, and described as it then is", () => {
  const crash = (api, path, test) => ({
    edit: when({ api }, whenSent(path, test, failWith("internal_error"))),
  });

  test.for([
    [
      "v3.body.accepted",
      faultNamed("v3-lower-case-country-rejected"),
      /^a valid body with country "\w\w", shrunk: the server rejected a valid request with 400/,
    ],
    [
      "v3.body.accepted",
      faultNamed("v3-chunked-body-rejected"),
      /^a valid body, sent in chunks, shrunk: the server rejected a valid request with 400/,
    ],
    [
      "v3.body.unknown-field",
      faultNamed("v3-metadata-accepted"),
      /^the unknown field \/metadata, shrunk: the server accepted the request, where 400 was due\. It got 404 .* made-up thread_id/,
    ],
    [
      "v3.body.not-json",
      faultNamed("v3-bytes-after-the-end-ignored"),
      /^JSON with a brace after its end, shrunk: the server accepted the request/,
    ],
    [
      "v2.body.accepted",
      faultNamed("v2-long-user-id-rejected"),
      /^a valid body with metadata\.user_id "u+… \(502 characters\), shrunk/,
    ],
    [
      "v2.body.context",
      crash("v2", ["context"], (it) => it === 1),
      /^\/context as 1, shrunk: the server answered 500/,
    ],
    [
      "v3.http.no-server-error",
      crash("v3", ["question"], (it) => String(it).includes("\0")),
      /^a valid body with question "\\u0000" \(U\+0000\), shrunk: the server answered 500/,
    ],
  ])("%s, %#", async ([check, fault, message]) => {
    const only = [check, ...(check.includes("http") ? ["v3.body.accepted"] : [])];
    const profile = check === "v2.body.accepted" ? "standard" : "free";
    expect(resultOf(await runWith(fault, { only, profile }), check).message).toMatch(message);
  });
});

test("a 400 does not count where the random body around the mistake would have earned it anyway", async () => {
  const edit = when({ role: "main" }, whenSent(["stream"], false, failWith("invalid_request_body")));
  const report = await runAgainst(edit, { profile: "free", only: ["v3.body.accepted", "v3.body.question"] });
  expect(JSON.stringify(resultOf(report, "v3.body.question").untried)).toMatch(/question with a wrong value/);
});

test("two questions with different tools start together, even with a concurrency of 1", async () => {
  const shared = editPrompt(({ tools }, { time }, { calls }) => {
    const rival = calls.findLast((it) => it.answer && it.route === "chat" && time - it.time < 5);
    return { tools: rival ? items(rival.body.tools) : tools };
  });
  const report = await runAgainst(shared, { apis: ["v3"], skip: ["*.body"], concurrency: 1 });
  expect(resultOf(report, "v3.tools.only-enabled").status).toBe("fail");
});

test("a chunked body has no length on a real socket", () =>
  withMock([], async (target, { calls }) => {
    const report = await runConformance({ ...target, profile: "free", only: ["v3.body.country"] });
    const chunked = calls.filter(({ headers }) => headers["transfer-encoding"] === "chunked");
    expect(chunked.map(({ body }) => body.country)).toContain("FRA");
    expect(chunked.filter(({ headers }) => headers["content-length"])).toEqual([]);
    expect(report.verdict).toBe("conformant");
  }));
