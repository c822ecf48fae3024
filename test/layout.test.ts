// Holds the rules of docs/architecture.md. Biome's noImportCycles holds the one on circles.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { LISTINGS } from "../commands/list.ts";
import { TOPIC_IDS } from "../lib/model/checks/topics.ts";

const STAGES =
  "basics model system contract generate wire privacy recording run judge traffic report mock".split(" ");
/** Each layer imports only from itself and from those before it. */
const LAYERS = [...STAGES.map((stage) => `lib/${stage}`), "suites", "commands", "bin"];

const sources = ["lib", "suites", "commands", "bin"]
  .flatMap((root) => readdirSync(root, { recursive: true }).map((name) => join(root, name)))
  .filter((file) => /(?<!\.test)\.ts$/.test(file))
  .map((file) => ({ file, text: readFileSync(file, "utf8") }));
const layerOf = (file) => LAYERS.findIndex((layer) => file.startsWith(`${layer}/`));
const everyMatch = (pattern) =>
  sources.flatMap(({ file, text }) => [...text.matchAll(pattern)].map(([, found]) => ({ file, found })));
const imports = everyMatch(/^(?:import|export|}) [^;=]*?from "(.+)";$/gm);

test("imports run one way", () => {
  const against = imports.filter(({ file, found }) => {
    const layer = layerOf(join(dirname(file), found));
    return found.startsWith(".") && (layer < 0 || layer > layerOf(file));
  });
  expect([against, sources.filter(({ file }) => layerOf(file) < 0)]).toEqual([[], []]);
});

test("the basics and the model import no package", () => {
  expect(imports.filter(({ file, found }) => layerOf(file) <= 1 && !found.startsWith("."))).toEqual([]);
});

test("code asks an API's descriptor, and hardly ever its name", () => {
  const comparisons = everyMatch(/([=!]== "v[23]"|includes\("v[23]"\))/g);
  expect(comparisons.length, JSON.stringify(comparisons)).toBeLessThanOrEqual(8);
});

test("the name of an exported type has one meaning", () => {
  const names = everyMatch(/^export (?:interface|type|class) (\w+)/gm).map(({ found }) => found);
  expect(names.filter((name, at) => names.indexOf(name) < at)).toEqual([]);
});

test("a run, its checks and the mock take time, ids and the network only from a Clock and a Transport", () => {
  const machine =
    /(\b(?:setTimeout|setInterval|performance\.now|Date\.now|new Date\(\)|randomUUID|Math\.random|fetch\()|from "(?:undici|node:(?:https?|net|timers[^"]*))")/g;
  const simulated = /^(lib\/(run|wire|judge|mock|generate)|suites\/(?!clients)|commands\/(double|checklist))/;
  const sockets = /^lib\/(wire\/(transport|connection)|mock\/(server|socket-outlet)|recording)/;
  expect(everyMatch(machine).filter(({ file }) => simulated.test(file) && !sockets.test(file))).toEqual([]);
});

test("suites/ has a folder for each topic, and one for what they share", () => {
  const folders = readdirSync("suites").filter((name) => !name.endsWith(".ts"));
  expect(folders.sort()).toEqual([...TOPIC_IDS, "shared"].sort());
});

test("a folder of suites/ imports no topic but its own", () => {
  const folderOf = (file) => /^suites\/([^/]+)\//.exec(file)?.[1];
  const across = imports.filter(({ file, found }) => {
    const [from, to] = [folderOf(file), folderOf(join(dirname(file), found))];
    return from && to && to !== from && to !== "shared";
  });
  expect(across).toEqual([]);
});

test("a check's faults are in the folder of its topic", async () => {
  for (const { id, topic, faults } of await LISTINGS.checks()) {
    const table = sources.find(({ file }) => file === `suites/${topic}/faults.ts`)?.text ?? "";
    const strays = faults.filter((name) => !table.includes(name.slice("v3-".length)));
    expect(strays, id).toEqual([]);
  }
});
