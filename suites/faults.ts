import { when } from "../lib/mock/edits/when.ts";
import type { Behaviour } from "../lib/mock/scenarios/behaviour.ts";
import { APIS, type Api } from "../lib/model/api/terms.ts";
import * as access from "./access/faults.ts";
import * as answers from "./answers/faults.ts";
import * as echo from "./echo/faults.ts";
import * as errorEnvelopes from "./error-envelopes/faults.ts";
import * as http from "./http/faults.ts";
import * as limits from "./limits/faults.ts";
import type { FaultEdit, Faults } from "./shared/fault-kit.ts";
import * as sse from "./sse/faults.ts";
import * as strictBodies from "./strict-bodies/faults.ts";
import * as threads from "./threads/faults.ts";
import * as trimmedPayloads from "./trimmed-payloads/faults.ts";
import * as unknownTools from "./unknown-tools/faults.ts";

/** An edit to the mock that breaks one fact, and the check that must catch it. */
export interface Fault extends Behaviour {
  api: Api;
  check: string;
}

function faultsOf(topic: Faults, api: Api): Fault[] {
  const shared = Object.entries(topic.both ?? {}).map(
    ([name, faults]) => [`${api}.${name}`, faults] as const,
  );
  return [...shared, ...Object.entries(topic[api] ?? {})].flatMap(([check, faults = {}]) =>
    Object.entries<FaultEdit>(faults).map(([name, { options, ...edit }]) => ({
      name: `${api}-${name}`,
      api,
      check,
      edit: when({ api }, edit),
      options,
    })),
  );
}

export const FAULTS: Fault[] = [
  strictBodies,
  unknownTools,
  errorEnvelopes,
  sse,
  trimmedPayloads,
  access,
  http,
  answers,
  threads,
  limits,
  echo,
]
  .flatMap((topic) => APIS.flatMap((api) => faultsOf(topic, api)))
  .sort((a, b) => a.check.localeCompare(b.check, "en"));
