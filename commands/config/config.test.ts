import { expect, test, vi } from "vitest";
import { scratch } from "../../test/helpers/scratch.ts";
import { withConfig } from "./apply.ts";

const read = (context, text, given = {}) =>
  withConfig({ config: scratch(context).write("vera.yaml", text), ...given });

test("keys are the long flags, one value stands for a list, and paths are relative to the file", (context) => {
  const { path, write } = scratch(context);
  const text = `
    api: v3
    max-answers: 4
    strict: true
    tools: drug, medcalc
    overlay: [a b.yaml, /etc/b.yaml]
    header:
      - X-Env: staging
      - "X-Team: a, b"
    questions: { none: "Why?", drug: ["A, or b?"] }`;
  expect(withConfig({ config: write("vera.yaml", text) })).toMatchObject({
    apis: ["v3"],
    maxAnswers: 4,
    strict: true,
    tools: ["drug", "medcalc"],
    overlays: [path("a b.yaml"), "/etc/b.yaml"],
    headers: { "X-Env": " staging", "X-Team": " a, b" },
    questions: { none: ["Why?"], drug: ["A, or b?"] },
  });
});

test.for([
  "\uFEFFprofile: free\r\n",
  "# a\rprofile: free\r",
  "---\nprofile: 'free'  \n...\n",
  '{"profile":"free"}',
  "version: 1\nprofile: free\n---\n",
])("%j is read", (text, context) => expect(read(context, text).profile).toBe("free"));

test.for(["", "# nothing yet\n"])("%j sets nothing", (text, context) =>
  expect(read(context, text).configured).toEqual([]),
);

test("a flag or a variable wins, and sets aside what goes with it", (context) => {
  context.onTestFinished(() => vi.unstubAllEnvs());
  const text = "base-url: http://127.0.0.1:1\ntools: drug\nseed: 1\nrequire: v3.stream\n";
  vi.stubEnv("VERA_BASE_URL", "");
  expect(read(context, text).baseUrl).toBeUndefined();
  vi.stubEnv("VERA_BASE_URL", undefined);
  expect(read(context, text, { seed: 2, rate: undefined })).toMatchObject({
    seed: 2,
    baseUrl: "http://127.0.0.1:1",
  });
  expect(read(context, text, { mock: true }).configured).toEqual(["seed", "require"]);
  expect(read(context, text, { only: ["v2"] }).require).toBeUndefined();
  vi.stubEnv("VERA_BASE_URL", "http://127.0.0.1:2");
  expect(read(context, `${text}mock: true`).configured).toEqual(["tools", "seed", "require"]);
});

test.for([
  ["profil: free", '"profil" is not a setting. Did you mean "profile"?'],
  ["baseUrl: x", 'Did you mean "base-url"?'],
  ["--strict: true", 'Did you mean "strict"?'],
  ["apis: [v3]", 'Did you mean "api"?'],
  ["colour: red", "The settings are the long flags"],
  ["profile: standrad", 'Did you mean "standard"?'],
  ["api: V3", 'api takes one of v3, v2, or a list of them. Did you mean "v3"?'],
  ["api: v3, v2", "Put a list in [brackets]."],
  ["api:\n  - v3\n  - v4", "line 4: api takes one of"],
  ["strict: yes", "takes true or false. Did you mean true?"],
  ["deadline: 30m", "Did you mean 1800,"],
  ["concurrency: 0", "a whole number from 1 to 64"],
  ["out: 2027", "out takes text. Put it in quotes."],
  ["baseline:", "baseline has an empty value"],
  ["questions:\n  drug: []", "line 3: questions takes a list"],
  ["only: *.stream", "put a glob that begins with * in quotes"],
  ["seed: 2", "line 2 is not YAML: Map keys must be unique"],
  ["version: 2", "Upgrade the suite"],
  ["api-key: sk-0123", "keys never come from a file. Set VERA_API_KEY"],
  ["VERA_API_KEY: sk-0123", "keys never come from a file"],
  ["---\nrate: 1", "begins a second document"],
])("%j is refused with its line and what was meant", ([line, message], context) => {
  const reading = () => read(context, `seed: 1\n${line}\n`);
  expect(reading).toThrow(message);
  expect(reading).toThrow(line.includes("\n") ? /line \d/ : /vera.yaml: line 2/);
  expect(reading).not.toThrow("sk-0123");
});
