import type { Contract } from "../lib/contract/contract.ts";
import type { Recording } from "../lib/model/recording.ts";
import type { Report } from "../lib/model/report.ts";
import { SetupError } from "../lib/model/setup-error.ts";
import { parseHar } from "../lib/recording/har.ts";
import { readSavedStream } from "../lib/recording/saved-stream.ts";
import { selectChecks } from "../lib/run/plan.ts";
import { readUserFile } from "../lib/system/files.ts";
import { catalogue } from "../suites/catalogue.ts";
import { finish, start } from "./job.ts";
import { type Options, type RunOptions, resolveOptions } from "./options.ts";

/** Above the largest HAR that a run can write. */
const LIMIT_MIB = 512;

/** Judges an exchanges.har or a saved stream, with no network. */
export async function judgeFile(file: string, given: RunOptions): Promise<Report> {
  const options = resolveOptions(given, { seed: 0 });
  const job = await start("judge", options, ({ contract, ownChecks }) => {
    const recording = readRecording(file, contract, options);
    const { scope } = recording;
    const { checks } = catalogue({ contract, scope, ownChecks });
    selectChecks(checks, scope);
    return { recording, scope, checks, free: { input: file } };
  });
  return finish(job, job.recording);
}

function readRecording(file: string, contract: Contract, options: Options): Recording {
  const bytes = readUserFile(file, "the recording", LIMIT_MIB);
  const { scope } = options;
  const text = new TextDecoder().decode(bytes.subarray(0, 1000));
  if (!/^\s*[{[]/.test(text)) return readSavedStream(bytes, file, contract, scope);

  const recording = parseHar(bytes, file);
  if (recording.command === "client")
    throw new SetupError(
      `Cannot judge ${file}: it is from a client test, and holds only the mock's answers.`,
    );
  // An option that is given replaces the recorded one.
  const given = Object.entries(scope).filter(([name]) => options[name as keyof RunOptions] !== undefined);
  return { ...recording, scope: { ...recording.scope, ...Object.fromEntries(given) } };
}
