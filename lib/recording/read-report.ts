import { firstViolation, formatSchema } from "../contract/formats.ts";
import { dig, parseJson } from "../model/json.ts";
import { REPORT_VERSION, type Report } from "../model/report.ts";
import { SetupError } from "../model/setup-error.ts";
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
  return json as unknown as Report;
}
