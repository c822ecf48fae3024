// A real chat model behind the correct mock. docs/performance.md has the method, and how to get the model.

import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import { FILLERS } from "../../lib/generate/long-question.ts";
import { editPrompt } from "../../lib/mock/edits/answers.ts";
import { MOCK_KEYS } from "../../lib/mock/route/accounts.ts";
import { messagesWith, resultOf, runAgainst } from "../helpers/run.ts";

const { values } = parseArgs({
  options: {
    model: { type: "string" },
    python: { type: "string", default: "python3" },
    runs: { type: "string", default: "10" },
  },
});
if (!values.model) throw new Error("Give --model the folder of a CTranslate2 chat model.");

const SYSTEM = ["system", "You answer clinicians' questions briefly, and follow their instructions."];
/** The model's window is small, so a run of padding is given once. */
const withoutPadding = (text) =>
  text
    .replace(new RegExp(`(${FILLERS.sparse}|🩺)\\1+`, "g"), "$1")
    .replace(/ +/g, " ")
    .toWellFormed();

/** The model writes the text from the thread's real history. Tools, references and framing stay the mock's. */
function modelEdit(seed) {
  const prompts = new WeakMap();
  return {
    prompt: (prompt, call) => prompts.set(call, prompt) && prompt,
    answer(answer, call) {
      if (!answer.text) return answer;
      const { history, question } = prompts.get(call);
      const earlier = call.followUp
        ? history.map((text, at) => [at % 2 ? "assistant" : "user", text])
        : history.map((text, at) => [call.body.context[at]?.role ?? "user", text]);
      const messages = [SYSTEM, ...earlier, ["user", question]].map(([role, text]) => [
        role,
        withoutPadding(text),
      ]);
      const input = JSON.stringify(messages);
      // A prompt with no case reference is the same in every run, so the run's seed is added to sample it afresh.
      const salt = input.includes("REF-") ? "" : String(seed);
      const text = execFileSync(values.python, ["test/bench/model.py", values.model, salt], { input });
      return { ...answer, text: text.toString(), deltas: 40 };
    },
  };
}

const servers = { correct: [], "with no history": [editPrompt(() => ({ history: [] }))] };
for (const [name, edits] of Object.entries(servers)) {
  const counts = {};
  for (let seed = 1; seed <= Number(values.runs); seed++) {
    const report = await runAgainst([...edits, modelEdit(seed)], {
      seed,
      keys: { main: MOCK_KEYS.main },
      refusedQuestion: undefined,
    });
    const memory = ["v3", "v2"].map(
      (api) => `${api}.memory.kept ${resultOf(report, `${api}.memory.kept`).status}`,
    );
    for (const seen of [report.verdict, ...memory]) counts[seen] = (counts[seen] ?? 0) + 1;
    console.log(
      `${name}, seed ${seed}: ${report.verdict}, ${report.usage.answers} answers, ${memory.join(", ")}`,
    );
    for (const line of [...messagesWith(report, "fail"), ...messagesWith(report, "warn")])
      console.log(`  ${line}`);
  }
  console.log(`The server ${name}:`, counts);
}
