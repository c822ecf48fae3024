import { resolve } from "node:path";
import { MOCK_REFUSED_QUESTION } from "../../lib/mock/content/compose.ts";
import { MOCK_KEYS } from "../../lib/mock/route/accounts.ts";
import { KEY_VARIABLES } from "../../lib/model/api/terms.ts";
import { execute } from "./execute.ts";
import { TIMED } from "./run.ts";

export const COMMAND = resolve("dist/bin/vera-conform.js");
export const MAIN_KEY = { VERA_API_KEY: MOCK_KEYS.main };
export const ALL_KEYS = {
  ...Object.fromEntries(Object.entries(KEY_VARIABLES).map(([role, name]) => [name, MOCK_KEYS[role]])),
  VERA_REFUSED_QUESTION: MOCK_REFUSED_QUESTION,
};

/** Without it a run draws a seed, and so sends other requests each time. */
export const SEED = ["--seed", "1"];
export const SKIP_TIMED = TIMED.flatMap((glob) => ["--skip", glob]);

export const cli = (args, options) => execute(process.execPath, [COMMAND, ...args], options);
