// Reads the reports and checklists that earlier commands stored.

import { dig, parseJson } from "../basics/json.ts";
import { explaining } from "../basics/setup-error.ts";
import { formatSchema, validated } from "../contract/formats.ts";
import type { Checklist } from "../model/reports/checklist.ts";
import type { Report } from "../model/reports/report.ts";
import { readUserText } from "../system/files.ts";
import { migrateChecklist, migrateReport } from "./migrate.ts";

const LIMITS_MIB = { report: 64, checklist: 8 };
/** The element in which a checklist's page holds its data. That JSON has every `<` escaped. */
const PAGE_DATA = /<script type="application\/json" id="checklist">([^<]*)<\/script>/;

export function readReport(file: string, what: string): Report {
  const json = parseJson(readUserText(file, what, LIMITS_MIB.report));
  return explaining(`Cannot read ${what} ${file}`, () => {
    if (json === undefined) throw new Error("it is not JSON, or is cut short. Give a run's report.json");
    migrateReport(json);
    return validated<Report>(json, formatSchema("report"), "it is not a report.json");
  });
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
    migrateChecklist(json);
    return validated<Checklist>(json, formatSchema("checklist"), "it is not a valid checklist");
  });
}
