import { firstViolation, formatSchema } from "../contract/formats.ts";
import { dig, parseJson } from "../model/json.ts";
import { REPORT_VERSION, type Report, type Result } from "../model/report.ts";
import { SetupError } from "../model/setup-error.ts";
import { APIS } from "../model/terms.ts";
import { readUserText } from "../system/files.ts";

const LIMIT_MIB = 64;

export function readReport(file: string, what: string): Report {
  const refuse = (cause: string): SetupError => new SetupError(`Cannot read ${what} ${file}: ${cause}.`);
  const json = parseJson(readUserText(file, what, LIMIT_MIB));
  if (json === undefined) throw refuse("it is not JSON, or is cut short. Give a run's report.json");
  const version = dig(json, "schemaVersion");
  if (typeof version === "number" && version > REPORT_VERSION)
    throw refuse(`its format (version ${version}) is newer than this suite. Upgrade the suite`);
  const violation = firstViolation(formatSchema("report"), json);
  if (violation) throw refuse(`it is not a report.json (${violation})`);
  const report = json as unknown as Report;
  return { ...report, results: report.results.map(withReason) };
}

/** The first releases said only in words that a client does not use an API, which a checklist needs to know. */
function withReason(result: Result): Result {
  const api = APIS.find((it) => result.message === `The client does not use ${it}.`);
  return api ? { ...result, why: { unseen: "api-unused", api } } : result;
}
