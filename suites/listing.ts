import { loadContract } from "../lib/contract/load.ts";
import type { Check } from "../lib/engine/check.ts";
import { resolveScope } from "../lib/engine/settings.ts";
import { catalogue } from "./catalogue.ts";
import { asCheck, duties } from "./client/catalogue.ts";
import { FAULTS } from "./faults.ts";
import { SCENARIOS } from "./scenarios/index.ts";

function describeCheck({ id, level, statement, source }: Check) {
  const faults = FAULTS.filter(({ check }) => check === id).map(({ name }) => name);
  return { id, level, statement, source, faults };
}

/** What `list` prints, by kind. */
export const LISTINGS = {
  checks: async () =>
    catalogue({ contract: await loadContract(), scope: resolveScope({}) }).checks.map(describeCheck),
  faults: async () => FAULTS.map(({ name, check, options }) => ({ name, check, options })),
  scenarios: async () =>
    SCENARIOS.map(({ name, legal, summary, options }) => ({ name, legal, summary, options })),
  "client-checks": async () => duties(await loadContract()).map((duty) => describeCheck(asCheck(duty))),
};
