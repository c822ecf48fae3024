// Scores `standard` on test/blind, a server that was written from Vera's documents alone, and on each of its regressions.

import { parseArgs } from "node:util";
import { runConformance } from "../../commands/run.ts";
import { ACCOUNTS } from "../blind/config.ts";
import { REGRESSIONS } from "../blind/regressions.ts";
import { KEYS, LIMITS, REFUSED_QUESTION, serve } from "../blind/server.ts";
import { simulated } from "../blind/simulated.ts";
import { messagesWith } from "../helpers/run.ts";

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    regressions: { type: "string", default: "." },
    sockets: { type: "boolean" },
  },
});

const FIVE_SUBJECTS = ["strict-bodies", "unknown-tools", "error-envelopes", "sse", "trimmed-payloads"];
const SETUPS = {
  "All keys": {
    keys: KEYS,
    refusedQuestion: REFUSED_QUESTION,
    tools: ACCOUNTS.get(KEYS.main).tools,
    limitedTools: ACCOUNTS.get(KEYS.noTools).tools,
    ...LIMITS,
  },
  "One key": { keys: { main: KEYS.main } },
};

async function run(regression, setup) {
  const options = { ...setup, seed: Number(values.seed) };
  if (!values.sockets) return runConformance({ ...simulated(regression), ...options });
  const { url, close } = await serve(regression);
  return runConformance({ baseUrl: url, ...options }).finally(close);
}

const findingsOf = (report) => report.results.flatMap(({ findings }) => findings.map(({ id }) => id));

/** "warned" needs a finding that the correct server lacks. */
function outcomeOf(report, correct) {
  if (report.verdict === "non-conformant") return "red";
  return findingsOf(report).some((id) => !findingsOf(correct).includes(id)) ? "warned" : "missed";
}

function tally(scores) {
  const count = (outcome) => scores.filter((it) => it.outcome === outcome).length;
  const share = Math.round((100 * count("red")) / scores.length);
  return `${count("red")} of ${scores.length} red (${share}%), ${count("warned")} warned, ${count("missed")} missed`;
}

const chosen = REGRESSIONS.filter(
  ({ name }) => values.regressions && new RegExp(values.regressions).test(name),
);
for (const [title, setup] of Object.entries(SETUPS)) {
  const correct = await run(undefined, setup);
  const { requests, answers } = correct.usage;
  console.log(
    `${title}: the correct server is ${correct.verdict}, after ${requests} requests and ${answers} answers`,
  );
  for (const line of [
    ...messagesWith(correct, "fail"),
    ...messagesWith(correct, "warn"),
    ...correct.blockers,
  ])
    console.log(`  ${line}`);
  if (correct.verdict !== "conformant") process.exitCode = 1;
  if (correct.verdict !== "conformant" || chosen.length === 0) continue;

  const scores = [];
  for (const { name, subject } of chosen)
    scores.push({ name, subject, outcome: outcomeOf(await run(name, setup), correct) });
  console.log(`  In all: ${tally(scores)}`);
  console.log(`  In the five subjects: ${tally(scores.filter((it) => FIVE_SUBJECTS.includes(it.subject)))}`);
  for (const { name, subject, outcome } of scores)
    if (outcome !== "red") console.log(`  ${outcome}: ${name} (${subject})`);
}
