import { loadContract } from "../lib/contract/load.ts";
import { SCENARIOS } from "../lib/mock/scenarios/index.ts";
import type { Check } from "../lib/model/checks/check.ts";
import { catalogue } from "../suites/catalogue.ts";
import { asCheck, duties } from "../suites/clients/catalogue.ts";
import { FAULTS } from "../suites/faults.ts";
import { type RunOptions, resolveOptions } from "./job/options.ts";
import { loadOwnChecks } from "./job/own-checks.ts";

function describeCheck({ id, topic, level, statement, source }: Check) {
  const faults = FAULTS.filter(({ check }) => check === id).map(({ name }) => name);
  return { id, topic, level, statement, source, faults };
}

/** What `list` prints, by kind. */
export const LISTINGS = {
  checks: async (own?: RunOptions["checks"]) => {
    const [contract, ownChecks] = [await loadContract(), await loadOwnChecks(own)];
    return catalogue({ contract, scope: resolveOptions({}).scope, ownChecks }).checks.map(describeCheck);
  },
  faults: async () => FAULTS.map(({ name, check, options }) => ({ name, check, options })),
  scenarios: async () =>
    SCENARIOS.map(({ name, legal, summary, options }) => ({ name, legal, summary, options })),
  "client-checks": async () => duties(await loadContract()).map((duty) => describeCheck(asCheck(duty))),
};
