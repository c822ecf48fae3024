import { spawn } from "node:child_process";
import { once } from "node:events";

/** Runs a program with none of the caller's keys, targets or proxies. The promise has the `child` on it. */
export function execute(program, args, { env = {}, cwd } = {}) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(VERA_|GITHUB_|VITEST|npm_(command|lifecycle)|FORCE_COLOR|NO_COLOR)|_proxy$/i.test(name),
  );
  const child = spawn(program, args, { cwd, env: { ...Object.fromEntries(inherited), ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  const done = once(child, "close").then(([status]) => ({
    status,
    ...output,
    all: output.stdout + output.stderr,
  }));
  return Object.assign(done, { child, output });
}

/** For `node --import`: prints the process's peak memory as it exits. Linux only; maxRSS would count the parent's. */
export const PEAK_MEMORY = `data:text/javascript,import fs from "node:fs";
  process.on("exit", () => console.error(/VmHWM.*/.exec(fs.readFileSync("/proc/self/status", "utf8"))[0]))`;

export const peakMbIn = (stderr) => Number(/VmHWM:\s+(\d+)/.exec(stderr)[1]) / 1000;
