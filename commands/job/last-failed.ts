import { existsSync } from "node:fs";
import { join } from "node:path";
import { SetupError } from "../../lib/basics/setup-error.ts";
import { counted } from "../../lib/basics/text.ts";
import { readReport } from "../../lib/recording/stored.ts";
import { runsIn } from "../../lib/report/folder/runs.ts";
import { withConfig } from "../config/apply.ts";
import { OPTIONS } from "./option-table.ts";
import { definedIn, type RunOptions } from "./options.ts";

/** The options that send again what failed in the latest run. That run's options win over a config file's, and not over flags. */
export function lastFailed(given: RunOptions): RunOptions {
  const { out, configured = [], onNotice } = given;
  const refusal = (why: string): SetupError => new SetupError(`--last-failed has nothing to send: ${why}.`);
  if (out === undefined) throw refusal("no --out names the folder of an earlier run");
  const file = runsIn(out)
    .filter(({ command }) => command === "run")
    .map(({ folder }) => join(folder, "report.json"))
    .find((it) => existsSync(it));
  if (!file) throw refusal(`${out} holds no run`);
  const {
    results,
    rerunOptions,
    headerNames = [],
    startedAt,
    inProcess,
  } = readReport(file, "the latest run");
  const failed = results.filter(({ status, excused }) => status === "fail" && !excused);
  if (failed.length === 0) throw refusal(`no check failed in the latest run in ${out}`);
  if (!rerunOptions)
    throw refusal(`the latest run in ${out} is from before 0.3.0, and did not keep its options`);
  if (inProcess && !given.fetch)
    throw refusal("the latest run tested a fetch function, which only the library can");

  const isKept = ([name]: [string, unknown]): boolean =>
    !(configured.includes(name) && OPTIONS.some((it) => it.name === name && it.rerun));
  const flags: RunOptions = Object.fromEntries(Object.entries(definedIn(given)).filter(isKept));
  const aside = OPTIONS.flatMap(({ name, setsAside = [] }) => (name in flags ? setsAside : []));
  const earlier = OPTIONS.filter(({ name, rerun }) => rerun && !aside.includes(name)).map(({ name }) => [
    name,
    rerunOptions[name],
  ]);
  const probes = failed.every(({ resend }) => resend) ? failed.flatMap((it) => it.resend?.probes ?? []) : [];
  const options = withConfig({
    ...Object.fromEntries(earlier),
    ...flags,
    only: failed.map(({ id }) => id),
    probes,
  });
  const names = Object.keys(options.headers ?? {}).map((name) => name.trim().toLowerCase());
  const lacking = headerNames.find((name) => !names.includes(name));
  if (lacking)
    throw new SetupError(`The latest run sent the header ${lacking}. Give it again with --header.`);
  onNotice?.(`Trying again the ${counted(failed.length, "check")} that failed at ${startedAt}.`);
  return options;
}
