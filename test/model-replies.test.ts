// What a real, weak model wrote behind the correct mock. None of it may turn a run red.

import { expect, test } from "vitest";
import { messagesWith, runAgainst } from "./helpers/run.ts";
import { replies } from "./model-replies.json";

/** The reply about the case references of this prompt, in place of those that the model was given. */
function retold(reply, { history, question }) {
  const given = [question, ...history].join(" ").match(/(?<=REF-)\w{10}/g) ?? [];
  let at = 0;
  return reply.replace(
    /(?<=REF-)\w+/gi,
    (old) => given[at++]?.slice(0, old.length) ?? (given.length > 0 ? old : ""),
  );
}

/** The model writes one of these replies in place of every `nth` answer's text. */
function writing(texts, nth) {
  const prompts = new WeakMap();
  let count = 0;
  return {
    prompt: (prompt, call) => prompts.set(call, prompt) && prompt,
    answer(answer, call) {
      if (!answer.text || ++count % nth > 0) return answer;
      return { ...answer, text: retold(texts[(count / nth) % texts.length], prompts.get(call)) };
    },
  };
}

const only = ["*.answer.*", "*.memory.*"];

test.for(Object.keys(replies))("a model that now and then %s fails nothing", async (name) => {
  const report = await runAgainst(writing([replies[name]], 3), { only });
  expect(messagesWith(report, "fail")).toEqual([]);
});

test("a model that writes nothing else is warned about, and fails nothing", async () => {
  const report = await runAgainst(writing(Object.values(replies), 1), { only });
  expect(messagesWith(report, "fail")).toEqual([]);
  expect(messagesWith(report, "warn").join("\n")).toMatch(/answer\.whole: .*model/);
});
