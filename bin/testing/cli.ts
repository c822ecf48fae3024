import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { MOCK_KEYS, MOCK_REFUSED_QUESTION } from "../../lib/mock/server.ts";
import { KEY_VARIABLES } from "../../lib/terms.ts";

export const COMMAND = resolve("dist/bin/vera-conform.js");
export const MAIN_KEY = { VERA_API_KEY: MOCK_KEYS.main };
export const ALL_KEYS = {
  ...Object.fromEntries(Object.entries(KEY_VARIABLES).map(([role, name]) => [name, MOCK_KEYS[role]])),
  VERA_REFUSED_QUESTION: MOCK_REFUSED_QUESTION,
};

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

export const cli = (args, options) => execute(process.execPath, [COMMAND, ...args], options);

/** Listens on loopback until the test ends, and returns the port. */
export async function listen({ onTestFinished }, server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

export const serve = async (context, handler) =>
  `http://127.0.0.1:${await listen(context, createServer(handler))}`;

/** A loopback URL that nothing listens on. */
export async function closedUrl() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `http://127.0.0.1:${port}`;
}

/** For `node --import`: prints the process's peak memory as it exits. Linux only; maxRSS would count the parent's. */
export const PEAK_MEMORY = `data:text/javascript,import fs from "node:fs";
  process.on("exit", () => console.error(/VmHWM.*/.exec(fs.readFileSync("/proc/self/status", "utf8"))[0]))`;

export const peakMbIn = (stderr) => Number(/VmHWM:\s+(\d+)/.exec(stderr)[1]) / 1000;
