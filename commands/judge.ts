import type { Contract } from "../lib/contract/contract.ts";
import { loadContract } from "../lib/contract/load.ts";
import { makeReport } from "../lib/judge/make-report.ts";
import { readVerdictRules } from "../lib/judge/verdict.ts";
import type { Recording } from "../lib/model/recording.ts";
import type { Report } from "../lib/model/report.ts";
import { SetupError } from "../lib/model/setup-error.ts";
import { parseHar, renderHar } from "../lib/recording/har.ts";
import { readSavedStream } from "../lib/recording/saved-stream.ts";
import { openOut, reportOutputs } from "../lib/report/files.ts";
import { selectChecks } from "../lib/run/plan.ts";
import { readUserFile } from "../lib/system/read-file.ts";
import { catalogue } from "../suites/catalogue.ts";
import { type RunOptions, resolveScope } from "./options.ts";
import { refuseUnknownTools } from "./target.ts";

/** Above the largest HAR that a run can write. */
const LIMIT_MIB = 128;

/** Judges an exchanges.har or a saved stream, with no network. */
export async function judgeFile(file: string, options: RunOptions): Promise<Report> {
  const contract = await loadContract(options);
  const recording = readRecording(file, contract, options);
  const context = { contract, scope: recording.scope };
  if (options.tools) refuseUnknownTools(context);
  const { checks } = catalogue(context);
  selectChecks(checks, recording.scope);
  const rules = readVerdictRules(
    options,
    checks.map(({ id }) => id),
  );
  const write = openOut(options.out, { input: file });
  const report = makeReport("judge", recording, checks, contract, rules);
  write({ ...reportOutputs(report), "exchanges.har": () => renderHar(recording) });
  return report;
}

function readRecording(file: string, contract: Contract, options: RunOptions): Recording {
  const bytes = readUserFile(file, "the recording", LIMIT_MIB);
  const scope = resolveScope({ seed: 0, ...options });
  const text = new TextDecoder().decode(bytes);
  if (!/^\s*[{[]/.test(text)) return readSavedStream(bytes, file, contract, scope);

  const recording = parseHar(text, file);
  if (recording.command === "client")
    throw new SetupError(
      `Cannot judge ${file}: it is from a client test, and holds only the mock's answers.`,
    );
  // An option that is given replaces the recorded one.
  const given = Object.entries(scope).filter(([name]) => options[name as keyof RunOptions] !== undefined);
  return { ...recording, scope: { ...recording.scope, ...Object.fromEntries(given) } };
}
