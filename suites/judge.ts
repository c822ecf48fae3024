import type { Contract } from "../lib/contract/contract.ts";
import { loadContract } from "../lib/contract/load.ts";
import { parseHar, renderHar } from "../lib/engine/har.ts";
import { selectChecks } from "../lib/engine/plan.ts";
import type { Recording } from "../lib/engine/recording.ts";
import { makeReport } from "../lib/engine/report.ts";
import { readSavedStream } from "../lib/engine/saved-stream.ts";
import { type RunOptions, resolveScope } from "../lib/engine/settings.ts";
import { readVerdictRules } from "../lib/engine/verdict.ts";
import { readUserFile } from "../lib/read-file.ts";
import { openOut, reportOutputs } from "../lib/report/files.ts";
import type { Report } from "../lib/report/model.ts";
import { SetupError } from "../lib/setup-error.ts";
import { catalogue } from "./catalogue.ts";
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
