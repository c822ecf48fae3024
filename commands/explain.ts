import { dig, parseJson } from "../lib/basics/json.ts";
import { counted, printable } from "../lib/basics/text.ts";
import { adviceOf, apiByLook, explain, MOST_REASONS, positionOf } from "../lib/contract/explain/explain.ts";
import { loadContract } from "../lib/contract/load.ts";
import { isTooLong } from "../lib/mock/route/fields.ts";
import { readInputText, readUserText } from "../lib/system/files.ts";
import { environmentSecrets } from "../lib/wire/masking/secrets.ts";
import { type RunOptions, resolveOptions } from "./job/options.ts";

const LIMIT_MIB = 8;

/** Says whether a request's body is valid, and why not. The file `-` is standard input. */
export async function explainFile(
  file: string,
  given: RunOptions,
): Promise<{ valid: boolean; lines: string[] }> {
  const options = resolveOptions(given);
  const [first, second] = options.scope.apis;
  const named = second ? undefined : first;
  const contract = await loadContract(options);
  const text =
    file === "-" ? await readInputText("the body", LIMIT_MIB) : readUserText(file, "the body", LIMIT_MIB);
  const api = named ?? apiByLook(text, contract);
  const reasons = explain(text, api, contract);

  const verdict =
    reasons.length > 0
      ? `Not a valid ${api} body: ${reasons.length < MOST_REASONS ? "" : "at least "}${counted(reasons.length, "mistake")}.`
      : `A valid ${api} body.`;
  const question = dig(parseJson(text), "question");
  const limit = contract[api].request.properties?.question?.["x-length-limit"];
  const tooLong = limit !== undefined && typeof question === "string" && isTooLong(question, limit);
  const lines = [
    ...reasons.map((reason) => `${positionOf(text, reason)}: ${reason.message}${adviceOf(reason)}`),
    ...(tooLong
      ? [`The question is over ${limit} characters, so it will be refused as question_too_long.`]
      : []),
    `${verdict}${named ? "" : ` It was read as ${api} because of its fields. Give --api to choose the API.`}`,
  ];
  const keys = environmentSecrets();
  return { valid: reasons.length === 0, lines: lines.map((line) => printable(keys.text(line))) };
}
