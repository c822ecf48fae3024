import { firstViolation, formatSchema } from "../contract/formats.ts";
import { CHECKLIST_VERSION, type Checklist } from "../model/checklist.ts";
import { dig, parseJson } from "../model/json.ts";
import { SetupError } from "../model/setup-error.ts";
import { readUserText } from "../system/files.ts";

const LIMIT_MIB = 8;
/** The element in which a checklist's page holds its data. That JSON has every `<` escaped. */
const PAGE_DATA = /<script type="application\/json" id="checklist">([^<]*)<\/script>/;

/** Reads a checklist.json, a checklist.html or a signed copy of that page. */
export function readChecklist(file: string): Checklist {
  const refuse = (cause: string): SetupError =>
    new SetupError(`Cannot read the checklist ${file}: ${cause}.`);
  const text = readUserText(file, "the checklist", LIMIT_MIB);
  const isPage = text.trimStart().startsWith("<");
  const data = isPage ? PAGE_DATA.exec(text)?.[1] : text;
  if (data === undefined)
    throw refuse(
      "this page holds no checklist data. It is another page, is cut short, or is from before 0.2.0",
    );
  const json = parseJson(data);
  if (json === undefined)
    throw refuse("it is not JSON, or is cut short. Give a checklist.json, or a signed copy of the page");
  if (dig(json, "verdict") !== undefined && dig(json, "items") === undefined)
    throw refuse("it is a report. Give the checklist.json that onboard wrote, or a signed copy of the page");
  const version = dig(json, "version");
  if (typeof version === "number" && version > CHECKLIST_VERSION)
    throw refuse(`its format (version ${version}) is newer than this suite. Upgrade the suite`);
  const violation = firstViolation(formatSchema("checklist"), json);
  if (violation) throw refuse(`it is not a valid checklist (${violation})`);
  return json as unknown as Checklist;
}
