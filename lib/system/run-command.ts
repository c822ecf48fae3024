import { spawnSync } from "node:child_process";
import spawn from "cross-spawn";

const OUTPUT_LIMIT_MIB = 4;
const KEPT_ERROR_BYTES = 2000;
/** How long pipes may stay open after the command's end, held by something that escaped its group. */
const LINGER_MS = 500;

export interface CommandOptions {
  input: string;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface CommandOutcome {
  stdout: string;
  /** Only its end. */
  stderr: string;
  /** What went wrong, worded to follow "the command". */
  failure?: string;
}

/** Runs a user's command within limits, and ends whatever it started. */
export function runCommand(
  [program = "", ...args]: string[],
  options: CommandOptions,
): Promise<CommandOutcome> {
  const { input, env, timeoutMs, signal } = options;
  const windows = process.platform === "win32";
  // On POSIX, detaching gives it a process group that can be ended whole.
  const child = spawn(program, args, { env, detached: !windows, windowsHide: true });
  const stdout: Buffer[] = [];
  let stderr = "";
  let size = 0;
  let failure: string | undefined;

  const end = (reason?: string): void => {
    failure ??= reason;
    if (child.pid === undefined) return;
    try {
      if (windows) spawnSync("taskkill", ["/pid", String(child.pid), "/t", "/f"]);
      else process.kill(-child.pid, "SIGKILL");
    } catch {
      // Nothing was left to end.
    }
  };
  const count = (chunk: Buffer): boolean => {
    size += chunk.length;
    if (size > OUTPUT_LIMIT_MIB * 2 ** 20) end(`printed more than the limit of ${OUTPUT_LIMIT_MIB} MiB`);
    return failure === undefined;
  };
  const timer = setTimeout(end, timeoutMs, `did not end within the --timeout of ${timeoutMs / 1000} s`);
  const onStop = (): void => end("was stopped");
  signal?.addEventListener("abort", onStop);
  if (signal?.aborted) onStop();
  child.stdout?.on("data", (chunk: Buffer) => count(chunk) && stdout.push(chunk));
  child.stderr?.on("data", (chunk: Buffer) => {
    if (count(chunk)) stderr = (stderr + chunk).slice(-KEPT_ERROR_BYTES);
  });
  // A command need not read its input.
  child.stdin?.on("error", () => {}).end(input);
  child.on("error", ({ code, message }: NodeJS.ErrnoException) =>
    end(code === "ENOENT" ? "was not found" : `could not be started (${message})`),
  );
  child.on("exit", (status, killedBy) => {
    end(status === 0 ? undefined : killedBy ? `was ended by ${killedBy}` : `exited with status ${status}`);
    // On a busy machine the timer can come due with output still unread, which is read before an immediate runs.
    for (const pipe of [child.stdout, child.stderr])
      setTimeout(() => setImmediate(() => pipe?.destroy()), LINGER_MS).unref();
  });
  return new Promise((resolve) => {
    child.on("close", () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", onStop);
      resolve({ stdout: new TextDecoder().decode(Buffer.concat(stdout)), stderr, failure });
    });
  });
}
