import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { isObject } from "../../lib/basics/json.ts";
import { messageOf, SetupError } from "../../lib/basics/setup-error.ts";
import type { Check } from "../../lib/model/checks/check.ts";
import { OWN_ID } from "../../suites/own/own.ts";

/** Loads a team's own checks. Each item is a check, or a module that exports checks or lists of them. */
export async function loadOwnChecks(given: (string | Check)[] = []): Promise<Check[]> {
  const found = await Promise.all(given.map((it) => (typeof it === "string" ? checksIn(it) : [it])));
  const checks = [...new Set(found.flat())];
  if (!checks.every(isOwnCheck))
    throw new SetupError("The checks option takes paths of modules, or values that check() returned.");
  const twice = checks.find(({ id }, at) => checks.findIndex((it) => it.id === id) < at);
  if (twice) throw new SetupError(`Two of your own checks have the id ${twice.id}. Give each its own id.`);
  return checks;
}

function isOwnCheck(value: unknown): value is Check {
  const { id = "", judge } = (value ?? {}) as Partial<Check>;
  return OWN_ID.test(id) && typeof judge === "function";
}

/** Each `instance` of a module has variables of its own. */
async function exportsOf(file: string, instance: string): Promise<unknown[]> {
  return Object.values(await import(pathToFileURL(file).href + instance)).flat();
}

async function checksIn(file: string): Promise<Check[]> {
  try {
    if (!existsSync(file)) throw new Error("there is no such file");
    const exported = await exportsOf(file, "");
    const bare = exported.find((it) => isObject(it) && "id" in it && "test" in it);
    if (bare) throw new Error("it exports a check that was not made with check()");
    if (!exported.some(isOwnCheck)) throw new Error("it exports no check");
    // A check may remember what it has seen. So the one that words its breaches never sees a real exchange.
    const twins = (await exportsOf(file, "?copy")).filter(isOwnCheck);
    const judgeCopy = (check: Check): Check["judge"] =>
      (twins.find(({ id }) => id === check.id) ?? check).judge;
    return exported.filter(isOwnCheck).map((check) => Object.assign(check, { judgeCopy: judgeCopy(check) }));
  } catch (error) {
    throw new SetupError(
      `Cannot load the checks in ${file}: ${messageOf(error).split("\n")[0]?.replace(/\.$/, "")}.`,
    ).about("checks");
  }
}
