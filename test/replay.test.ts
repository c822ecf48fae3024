// The mock replaying a recording.

import { describe, expect, test } from "vitest";
import { Doubles } from "../commands/double/doubles.ts";
import { setupOf, startMock } from "../commands/mock.ts";
import { said, start } from "./helpers/double.ts";
import { ALL_TOOLS, jsonOf, threadOf } from "./helpers/mock-client.ts";
import { allBut, runAgainst } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";
import { entry, harOf, METADATA, overheard, throughProxy } from "./helpers/traffic.ts";

describe("a replay", () => {
  test("serves a run's answers by the question that a person would ask, and no other", async (context) => {
    const { folder } = scratch(context);
    const asked = { question: "What helps gout?" };
    await runAgainst(
      { answer: (it) => ({ ...it, text: it.text && `Recorded. ${it.text}` }) },
      { out: folder, ...allBut("*.answer.not-empty"), questions: { drug: [asked.question] } },
    );
    const { v3, v2 } = await start({ replay: folder });
    expect(await said(v2(asked))).toMatch(/^Recorded\./);
    const missed = await v3({
      question:
        "Calculate the CHA2DS2-VASc score of a woman aged 78 with diabetes, then her HAS-BLED score. Try a calculator for each.",
    });
    const [, question] = (await missed.json()).error.message.split("The nearest is: ");
    expect([missed.status, await said(v3({ question, tools: ALL_TOOLS }))]).toEqual([
      501,
      expect.stringMatching(/^Recorded\./),
    ]);
  });

  test.for([
    ["v3", { question: "A score?", tools: ["medcalc"], suggestions: true }],
    ["v3", { question: "A handout?", tools: ["patientHandout"] }],
    ["v2", { question: "Why?", metadata: METADATA }],
    ["v3", { question: "Please decline this question, as a test of refusals." }],
  ])(
    "of another program's %s stream gives the same in the JSON lane, with fresh ids: %j",
    async ([api, sent], context) => {
      const source = await start();
      const heard = await overheard(source.url, api, sent);
      const { url } = await start({ replay: scratch(context).write("a.har", harOf([entry(heard)])) });
      const [replayed, due] = await Promise.all(
        [url, source.url].map((it) => overheard(it, api, { ...sent, stream: false })),
      );
      const content = ({ text }) =>
        JSON.parse(text, (name, value) => (/_id$|^usage$/.test(name) ? undefined : value));
      expect(content(replayed)).toEqual(content(due));
      expect(replayed.text).not.toContain(heard.headers["x-thread-id"]);
      const missed = await overheard(url, api, { ...sent, question: "Another?" });
      expect([missed.status, missed.text.includes(sent.question)]).toEqual([501, false]);
    },
  );

  test("gives each conversation and each setting its own answer, or says why it has none", async (context) => {
    const source = await start();
    const heard = [];
    const record = async (answer, sent, api = "v3") => {
      source.stub({ reply: { answer } });
      heard.push(await overheard(source.url, api, sent));
      return heard.at(-1).headers["x-thread-id"];
    };
    const question = "And in children?";
    const after = (content) => ({ question, metadata: METADATA, context: [{ role: "user", content }] });
    const DRUGS = ["Amoxicillin", "Warfarin"];
    for (const drug of DRUGS) {
      await record(`${drug}, halved.`, { question, thread_id: await record("Yes.", { question: drug }) });
      await record(`${drug}, halved.`, after(drug), "v2");
    }
    for (const country of ["FR", "IT"]) await record(`In ${country}.`, { question: "Which brand?", country });
    await record("Lost.", { question: "And then?", thread_id: threadOf(await source.v3()) });
    const har = harOf(heard.map((it, at) => entry({ ...it, at })));
    const { v3, v2 } = await start({ replay: scratch(context).write("a.har", har) });

    for (const drug of DRUGS) {
      const thread_id = threadOf(await v3({ question: drug }));
      expect([await said(v3({ question, thread_id })), await said(v2(after(drug)))]).toEqual(
        Array(2).fill(`${drug}, halved.`),
      );
    }
    expect(await said(v3({ question: "Which brand?", country: "fr" }))).toBe("In FR.");
    for (const [sent, words] of [
      [{ question }, /after other questions/],
      [{ question: "Which brand?" }, /with the country IT/],
      [{ question: "Warfarin", tools: ["drug"] }, /with no tool enabled/],
      [{ question: "And then?" }, /whose start it lacks/],
    ])
      expect((await jsonOf(v3(sent))).error).toEqual({
        code: "mock_error",
        message: expect.stringMatching(words),
      });
  });

  test("keeps the recorded pace unless told another", async (context) => {
    const heard = await overheard((await start()).url, "v3", { question: "Why?" });
    const replay = scratch(context).write("a.har", harOf([{ ...entry(heard), time: 7000 }]));
    const request = {
      method: "POST",
      path: "/api/chat/v3",
      headers: { "x-api-key": "mock-key-main" },
      rawBody: '{"question":"Why?"}',
    };
    const pace = (options) =>
      new Doubles(setupOf({ replay, ...options })).main.endpoint.take(request).call.reply.durationMs;
    expect([pace({}), pace({ answerMs: 0 })]).toEqual([7000, 0]);
  });

  test("of a blanked recording is refused", async (context) => {
    const { folder } = scratch(context);
    await throughProxy({ mock: true, answerMs: 0, out: folder }, (url) =>
      overheard(url, "v3", { question: "Why?" }),
    );
    await expect(startMock({ replay: folder })).rejects.toThrow(/blanked.*--keep-text/);
  });
});
