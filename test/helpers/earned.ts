// What the properties of "green is earned" range over.

import { loadContract } from "../../lib/contract/load.ts";
import { MOCK_KEYS } from "../../lib/mock/route/accounts.ts";
import { catalogue } from "../../suites/catalogue.ts";
import { FAULTS } from "../../suites/faults.ts";
import { SCOPE } from "./made-up.ts";

/** What most people have: one key, and no knowledge of the target. */
export const ONE_KEY = {
  keys: { main: MOCK_KEYS.main },
  refusedQuestion: undefined,
  tools: undefined,
  limitedTools: undefined,
  questionLimit: undefined,
  maxTurns: undefined,
};

export const KEY_SETS = {
  "one key": ONE_KEY,
  "every key": {},
  "every key, but no --limited-tools": { limitedTools: undefined },
};

const { checks } = catalogue({ contract: await loadContract(), scope: SCOPE });
const critical = checks.filter(({ impact }) => impact === "critical").map(({ id }) => id);
export const CRITICAL_FAULTS = FAULTS.filter(({ check }) => critical.includes(check));

export const isFullPass = ({ status, untried }) => status === "pass" && !untried;
