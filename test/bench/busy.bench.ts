// A correct server on a busy machine, over real sockets. docs/performance.md has the method.

import { fork, spawn } from "node:child_process";
import { once } from "node:events";
import { parseArgs } from "node:util";
import { runConformance } from "../../commands/run.ts";
import { withSettings } from "../../lib/mock/edits/requests.ts";
import { SCENARIOS } from "../../lib/mock/scenarios/index.ts";
import { serveMock } from "../../lib/mock/server.ts";
import { CREDENTIALS, messagesWith } from "../helpers/run.ts";

const { values } = parseArgs({
  options: { rounds: { type: "string", default: "10" }, serve: { type: "string" }, out: { type: "string" } },
});
const longer = (times) => ({ answer: (it) => ({ ...it, text: it.text.repeat(times) }) });
const tinyChunks = SCENARIOS.find(({ name }) => name === "tiny-chunks").edit;
/** Each has written its answer, and freed the thread, long before the suite has read it. */
const SERVERS = {
  "seven bytes at a time": [longer(100), withSettings({ deltas: 1000, answerMs: 0 }), tinyChunks],
  "55,000 deltas": [longer(250), withSettings({ deltas: 55_000, answerMs: 0 })],
};
const BUSY_LOOPS = 6;

async function runOn(name, seed) {
  const server = fork(import.meta.filename, ["--serve", name]);
  const [baseUrl] = await once(server, "message");
  const options = {
    baseUrl,
    ...CREDENTIALS,
    seed,
    only: ["v3.threads.busy", "v3.threads.follow-up", "v3.resume"],
    out: values.out,
  };
  const report = await runConformance(options).finally(() => server.kill());
  console.log(
    `${name}, seed ${seed}: ${report.verdict}`,
    ...messagesWith(report, "fail"),
    ...messagesWith(report, "warn"),
    ...report.blockers,
  );
  return report.verdict;
}

if (values.serve) process.send((await serveMock({ edits: SERVERS[values.serve] })).url);
else {
  const loops = Array.from({ length: BUSY_LOOPS }, () => spawn(process.execPath, ["-e", "for (;;);"]));
  const verdicts = [];
  try {
    for (let seed = 1; seed <= Number(values.rounds); seed++)
      verdicts.push(...(await Promise.all(Object.keys(SERVERS).map((name) => runOn(name, seed)))));
  } finally {
    for (const loop of loops) loop.kill();
  }
  console.log(
    `${verdicts.filter((it) => it === "conformant").length} of ${verdicts.length} runs are conformant`,
  );
}
