// A correct server is never red for its host, its model's outage, a late lock or its model's weak memory.

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { runConformance } from "../commands/run.ts";
import { editPrompt } from "../lib/mock/edits/answers.ts";
import { replyWith, withSettings } from "../lib/mock/edits/requests.ts";
import { when } from "../lib/mock/edits/when.ts";
import { jsonReply, textReply } from "../lib/mock/render/reply.ts";
import { allBut, faultNamed, messagesWith, resultOf, runAgainst, withSimulation } from "./helpers/run.ts";
import { night } from "./simulation/night.ts";

const marked = (reply, headers) => ({ ...reply, headers: { ...reply.headers, ...headers } });
const page = (status, headers) => marked(textReply(status, "<h1>Checkpoint</h1>", "text/html"), headers);
const CHALLENGE = page(429, { "x-vercel-mitigated": "challenge" });
const hasNul = ({ rawBody }) => rawBody.includes("\\u0000");

describe("a host's reply fails no check, and the report names the host and the remedy", () => {
  test.for([
    [
      "a challenge to every request",
      replyWith(CHALLENGE),
      "inconclusive",
      /Vercel's firewall.*x-vercel-protection-bypass/,
    ],
    [
      "three challenges in a row",
      when(({ index }) => index >= 40 && index < 43, replyWith(CHALLENGE)),
      "conformant",
      /Vercel's firewall.*allow/,
    ],
    [
      "a denial of a NUL",
      when(hasNul, replyWith(marked(textReply(403, "Forbidden"), { "x-vercel-mitigated": "deny" }))),
      "inconclusive",
      /Vercel's firewall.*allow/,
    ],
    [
      "an unmarked page for a NUL",
      when(hasNul, replyWith(page(403))),
      "inconclusive",
      /A firewall answered 403.*allow/,
    ],
    [
      "Cloudflare's challenge",
      when({ api: "v2" }, replyWith(page(403, { "cf-mitigated": "challenge" }))),
      "inconclusive",
      /Cloudflare's firewall/,
    ],
  ])("%s", async ([, edit, verdict, words]) => {
    const report = await runAgainst(edit);
    const said = [
      ...report.blockers,
      ...report.results.flatMap(({ findings }) => findings.map(({ message }) => message)),
    ];
    expect([report.verdict, messagesWith(report, "fail")]).toEqual([verdict, []]);
    expect([said.join(" "), report.durationMs < 180_000]).toEqual([expect.stringMatching(words), true]);
  });

  test.for([
    jsonReply(401, { error: { message: "Protected deployment" }, protection: { vercel_auth_enabled: true } }),
    marked(textReply(401, "Unauthorized"), { "x-vercel-error": "UNAUTHORIZED" }),
  ])("a protected preview is no refused key", (reply) =>
    expect(runAgainst(replyWith(reply))).rejects.toThrow(
      /deployment protection.*--header 'x-vercel-protection-bypass/,
    ),
  );

  test("but a function that crashes is the server's 500", async () => {
    const crash = marked(textReply(500, "A server error"), {
      "x-vercel-error": "FUNCTION_INVOCATION_FAILED",
    });
    const report = await runAgainst(
      when(({ rawBody }) => rawBody === "", replyWith(crash)),
      { only: ["v3.body.not-json"] },
    );
    expect(report.verdict).toBe("non-conformant");
  });
});

test("a gateway's 504 on a tool's turns is not put down to the model", async () => {
  const timesOut = {
    admitted: (_, { body }) => (body.question.includes("Calculate") ? textReply(504, "Timeout") : undefined),
  };
  const report = await runAgainst(timesOut, { only: ["v3.tools.delivers.medcalc"] });
  expect(resultOf(report, "v3.tools.delivers.medcalc").message).toMatch(
    /^No complete answer came with medcalc/,
  );
});

test("smoke sends nothing that a firewall takes for an attack", () =>
  withSimulation([], async (target, { calls }) => {
    for (const seed of [1, 2, 3]) await runConformance({ ...target, profile: "smoke", seed });
    expect(
      calls
        .filter((call) => hasNul(call) || call.rawBody.includes("$HOME"))
        .map(({ rawBody }) => rawBody.slice(0, 200)),
    ).toEqual([]);
  }));

const CALM = { resets: [], gatewayErrors: [], providerErrors: [], slipsOneIn: Number.POSITIVE_INFINITY };

test("no outage of the model, at any time and of any length, is red", () =>
  fc.assert(
    fc.asyncProperty(
      fc.nat(999),
      fc.nat(120),
      fc.constantFrom(40, 120, 400, 3600),
      async (seed, from, seconds) => {
        const providerErrors = [{ from: from * 1000, until: (from + seconds) * 1000 }];
        const { report } = await night(
          seed,
          {},
          { ...allBut("*.http.no-server-error"), world: { ...CALM, providerErrors } },
        );
        expect(messagesWith(report, "fail")).toEqual([]);
      },
    ),
    { seed: 29, numRuns: 5 },
  ));

test.for([
  [4000, "pass"],
  [8000, "warn"],
  [59_000, "warn"],
  [70_000, "fail"],
])("a lock that lingers for %i ms is a %s", async ([lockLingerMs, status]) => {
  const id = "v3.threads.follow-up";
  expect(resultOf(await runAgainst(withSettings({ lockLingerMs }), allBut(id)), id).status).toBe(status);
});

test("one follow-up that is answered during an answer only warns, and is tried again", async () => {
  let times = 0;
  const lapses = when(
    ({ followUp }, { turns }) => followUp && turns.some(({ running }) => running) && times++ === 0,
    faultNamed("v3-no-busy-lock").edit,
  );
  const result = resultOf(await runAgainst(lapses, allBut("v3.threads.busy")), "v3.threads.busy");
  expect([result.status, result.breaches]).toEqual(["warn", 1]);
});

describe("memory", () => {
  const statuses = async (edits, options) => {
    const report = await runAgainst(edits, { ...allBut("*.memory.kept"), ...options });
    return ["v3", "v2"].map((api) => resultOf(report, `${api}.memory.kept`).status);
  };
  const noReferences = { answer: (it) => ({ ...it, text: it.text.replace(/REF-\w+/g, "") }) };

  test("is shown by the drug, with a model that quotes no case reference", async () => {
    expect(await statuses(noReferences)).toEqual(["pass", "pass"]);
    expect(
      await statuses([
        noReferences,
        faultNamed("v3-history-not-read").edit,
        faultNamed("v2-history-not-read").edit,
      ]),
    ).toEqual(["warn", "fail"]);
  });

  test("is not failed for a model that copies its own evasive answer through a thread", async () => {
    const evades = {
      answer: (it, { followUp }) => (followUp && it.text ? { ...it, text: "The dose is the same." } : it),
    };
    expect(await statuses(evades)).toEqual(["warn", "pass"]);
  });

  test("of only the last 20 turns of a context warns", async () => {
    const [, v2] = await statuses(editPrompt(({ history }) => ({ history: history.slice(-20) })));
    expect(v2).toBe("warn");
  });
});
