import { parentPort } from "node:worker_threads";
import { FAULTS } from "../../suites/faults.ts";
import { SCENARIOS } from "../../suites/scenarios/index.ts";
import { JOBS } from "./behaviours.ts";

// An edit is made of functions, which cannot be sent to a thread, so it comes by name.
const named = new Map([...FAULTS, ...SCENARIOS].map((it) => [it.name, it]));

parentPort.on("message", async ({ job, name, given }) => {
  parentPort.postMessage(await JOBS[job](named.get(name), given));
});
