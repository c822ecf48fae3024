import { apiOf } from "../lib/engine/check.ts";
import { when } from "../lib/mock/edits.ts";
import { APIS } from "../lib/terms.ts";
import type { Behaviour } from "./behaviour.ts";
import type { FaultTable } from "./shared/fault-kit.ts";
import { httpFaults } from "./shared/http.faults.ts";
import { refusalFaults } from "./shared/refusal.faults.ts";
import { streamFaults } from "./shared/stream.faults.ts";
import { answerFaults as v2Answers } from "./v2/answers.faults.ts";
import { requestFaults as v2Requests } from "./v2/requests.faults.ts";
import { referenceFaults as v3References } from "./v3/references.faults.ts";
import { requestFaults as v3Requests } from "./v3/requests.faults.ts";
import { streamFaults as v3Streams } from "./v3/stream.faults.ts";
import { threadFaults as v3Threads } from "./v3/threads.faults.ts";
import { toolFaults as v3Tools } from "./v3/tools.faults.ts";

/** An edit to the mock that breaks one fact, and the check that must catch it. */
export interface Fault extends Behaviour {
  check: string;
}

const TABLES: FaultTable[] = [
  ...APIS.flatMap((api) => [httpFaults(api), streamFaults(api), refusalFaults(api)]),
  v3Requests,
  v3Streams,
  v3Tools,
  v3References,
  v3Threads,
  v2Requests,
  v2Answers,
];

export const FAULTS: Fault[] = TABLES.flatMap((table) => Object.entries(table))
  .sort(([a], [b]) => a.localeCompare(b, "en"))
  .flatMap(([check, faults]) =>
    Object.entries(faults).map(([name, { options, ...edit }]) => ({
      name: `${apiOf(check)}-${name}`,
      check,
      edit: when({ api: apiOf(check) }, edit),
      options,
    })),
  );
