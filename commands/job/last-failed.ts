import { existsSync } from "node:fs";
import { join } from "node:path";
import { matches } from "../../lib/basics/glob.ts";
import { SetupError } from "../../lib/basics/setup-error.ts";
import { counted } from "../../lib/basics/text.ts";
import { APIS } from "../../lib/model/api/terms.ts";
import { isExercised, isFailure, type Report } from "../../lib/model/reports/report.ts";
import { readReport } from "../../lib/recording/stored.ts";
import { runsIn } from "../../lib/report/folder/runs.ts";
import { withConfig } from "../config/apply.ts";
import { OPTIONS } from "./option-table.ts";
import { definedIn, type RunOptions } from "./options.ts";

/** The reports of the latest run and, if that was a rerun, of the runs that it goes back to. A rerun keeps the seed. */
function latestAndRepeated(out: string): Report[] {
  const reports: Report[] = [];
  for (const { folder } of runsIn(out).filter(({ command }) => command === "run")) {
    const [file, later] = [join(folder, "report.json"), reports.at(-1)];
    if (!existsSync(file)) continue;
    const report = readReport(file, later ? "an earlier run" : "the latest run");
    const isRepeated = (name: string): boolean => report.rerunOptions?.[name] === later?.rerunOptions?.[name];
    if (later && !["seed", "profile", "baseUrl"].every(isRepeated)) break;
    reports.push(report);
    if (report.scope.only.length === 0) break;
  }
  return reports;
}

/** The options that send again what failed in the latest run. That run's options win over a config file's, and not over flags. */
export function lastFailed(given: RunOptions): RunOptions {
  const { out, configured = [], onNotice } = given;
  const refusal = (why: string): SetupError => new SetupError(`--last-failed has nothing to send: ${why}.`);
  if (out === undefined) throw refusal("no --out names the folder of an earlier run");
  const reports = latestAndRepeated(out);
  const [latest, first] = [reports[0], reports.at(-1)];
  if (!latest || !first) throw refusal(`${out} holds no run`);
  const { rerunOptions, headerNames = [], inProcess } = latest;
  // A rerun that was filtered or cut short says nothing of the checks that it did not try.
  const tried = reports.toReversed().flatMap(({ results }) => results.filter(isExercised));
  const failed = [...new Map(tried.map((it) => [it.id, it])).values()].filter(isFailure);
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
    (name === "apis" ? first : latest).rerunOptions?.[name],
  ]);
  const { only = [], skip = [], topics = [], apis = [] } = flags;
  const wanted = failed.filter(
    ({ id, topic }) =>
      (only.length === 0 || matches(id, only)) &&
      (topics.length === 0 || topics.includes(topic)) &&
      APIS.every((api) => apis.length === 0 || apis.includes(api) || !id.startsWith(`${api}.`)) &&
      !matches(id, skip),
  );
  if (wanted.length === 0)
    throw refusal("--api, --topic, --only and --skip leave out every check that failed");
  if (flags.probes?.length) throw new SetupError("Give either --last-failed or --probe, not both.");
  const probes = wanted.every(({ resend }) => resend) ? wanted.flatMap((it) => it.resend?.probes ?? []) : [];
  const options = withConfig({
    ...Object.fromEntries(earlier),
    ...flags,
    only: wanted.map(({ id }) => id),
    probes,
  });
  const names = Object.keys(options.headers ?? {}).map((name) => name.trim().toLowerCase());
  const lacking = headerNames.find((name) => !names.includes(name));
  if (lacking)
    throw new SetupError(`The latest run sent the header ${lacking}. Give it again with --header.`);
  onNotice?.(`Trying again ${counted(wanted.length, "check")} that failed on ${latest.target}.`);
  return options;
}
