import { when } from "../lib/mock/edits/when.ts";
import type { Behaviour } from "../lib/mock/scenarios/behaviour.ts";
import { apiOf } from "../lib/model/api/apis.ts";
import { APIS } from "../lib/model/api/terms.ts";
import { conversationFaults } from "./common/answers/conversation.faults.ts";
import { refusalFaults } from "./common/answers/refusal.faults.ts";
import { streamFaults } from "./common/answers/stream.faults.ts";
import type { FaultTable } from "./common/fault-kit.ts";
import { httpFaults } from "./common/requests/http.faults.ts";
import { answerFaults as v2Answers } from "./v2/answers/answers.faults.ts";
import { requestFaults as v2Requests } from "./v2/requests/requests.faults.ts";
import { referenceFaults as v3References } from "./v3/answers/references.faults.ts";
import { streamFaults as v3Streams } from "./v3/answers/stream.faults.ts";
import { toolFaults as v3Tools } from "./v3/answers/tools.faults.ts";
import { requestFaults as v3Requests } from "./v3/requests/requests.faults.ts";
import { threadFaults as v3Threads } from "./v3/threads/threads.faults.ts";

/** An edit to the mock that breaks one fact, and the check that must catch it. */
export interface Fault extends Behaviour {
  check: string;
}

const SHARED = Object.entries({ ...httpFaults, ...streamFaults, ...refusalFaults, ...conversationFaults });
const TABLES: FaultTable[] = [
  ...APIS.map((api) => Object.fromEntries(SHARED.map(([name, faults]) => [`${api}.${name}`, faults]))),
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
  .flatMap(([check, faults = {}]) =>
    Object.entries(faults).map(([name, { options, ...edit }]) => ({
      name: `${apiOf(check)}-${name}`,
      check,
      edit: when({ api: apiOf(check) }, edit),
      options,
    })),
  );
