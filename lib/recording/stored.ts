// Reads the reports and checklists that earlier commands stored.

import { dig, type Json, parseJson } from "../basics/json.ts";
import { explaining } from "../basics/setup-error.ts";
import { firstViolation, formatSchema } from "../contract/formats.ts";
import { APIS } from "../model/api/terms.ts";
import { CHECKLIST_VERSION, type Checklist } from "../model/reports/checklist.ts";
import { REPORT_VERSION, type Report, type Result } from "../model/reports/report.ts";
import { readUserText } from "../system/files.ts";

const LIMITS_MIB = { report: 64, checklist: 8 };
/** The element in which a checklist's page holds its data. That JSON has every `<` escaped. */
const PAGE_DATA = /<script type="application\/json" id="checklist">([^<]*)<\/script>/;

export function refuseNewer(version: Json | undefined, newest: number): void {
  if (Number(version) > newest)
    throw new Error(`its format (version ${version}) is newer than this suite. Upgrade the suite`);
}

export function readReport(file: string, what: string): Report {
  const json = parseJson(readUserText(file, what, LIMITS_MIB.report));
  return explaining(`Cannot read ${what} ${file}`, () => {
    if (json === undefined) throw new Error("it is not JSON, or is cut short. Give a run's report.json");
    refuseNewer(dig(json, "schemaVersion"), REPORT_VERSION);
    const violation = firstViolation(formatSchema("report"), json);
    if (violation) throw new Error(`it is not a report.json (${violation})`);
    const report = json as unknown as Report;
    return { ...report, results: report.results.map(withReason) };
  });
}

/** The first releases said only in words that a client does not use an API, which a checklist needs to know. */
function withReason(result: Result): Result {
  const api = APIS.find((it) => result.message === `The client does not use ${it}.`);
  return api ? { ...result, why: { unseen: "api-unused", api } } : result;
}

/** Reads a checklist.json, a checklist.html or a signed copy of that page. */
export function readChecklist(file: string): Checklist {
  const text = readUserText(file, "the checklist", LIMITS_MIB.checklist);
  return explaining(`Cannot read the checklist ${file}`, () => {
    const data = text.trimStart().startsWith("<") ? PAGE_DATA.exec(text)?.[1] : text;
    if (data === undefined)
      throw new Error(
        "this page holds no checklist data. It is another page, is cut short, or is from before 0.2.0",
      );
    const json = parseJson(data);
    if (json === undefined)
      throw new Error("it is not JSON, or is cut short. Give a checklist.json, or a signed copy of the page");
    if (dig(json, "verdict") !== undefined && dig(json, "items") === undefined)
      throw new Error(
        "it is a report. Give the checklist.json that onboard wrote, or a signed copy of the page",
      );
    refuseNewer(dig(json, "version"), CHECKLIST_VERSION);
    const violation = firstViolation(formatSchema("checklist"), json);
    if (violation) throw new Error(`it is not a valid checklist (${violation})`);
    return json as unknown as Checklist;
  });
}
