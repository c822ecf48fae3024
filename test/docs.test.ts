// Holds the generated parts of the docs current. `npm run docs` rewrites them.

import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { lastFailedLine } from "../bin/present.ts";
import { createProgram } from "../bin/program.ts";
import { explainFile } from "../commands/explain.ts";
import { OPTIONS } from "../commands/job/option-table.ts";
import { LISTINGS } from "../commands/list.ts";
import { prepareRun } from "../commands/run.ts";
import { builtInContract } from "../lib/contract/load.ts";
import { APIS, PROFILES } from "../lib/model/api/terms.ts";
import { TOPIC_IDS, TOPICS } from "../lib/model/checks/topics.ts";
import { untestable } from "../lib/report/untestable.ts";
import { terminalOf } from "./helpers/brevity.ts";
import { configSchema } from "./helpers/config-schema.ts";
import { formatSchemas } from "./helpers/format-schemas.ts";
import { diagram } from "./helpers/grammar.ts";
import { faultNamed, runWith } from "./helpers/run.ts";

const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];
const GENERATED = /(<!-- generated: (\w+) -->\n).*?(<!-- end -->)/gs;

const [checks, faults, scenarios, clientChecks] = await Promise.all(
  Object.values(LISTINGS).map((list) => list()),
);
const plans = await Promise.all(
  PROFILES.map(async (profile) => (await prepareRun({ mock: true, profile, seed: 1 })).plan),
);
const legal = scenarios.filter((scenario) => scenario.legal);

const sample = await runWith(faultNamed("v3-calculator-leaks-formula"));
const BAD_BODY = '{"question": "Why?", "threadId": "7", "tools": ["drugs"]}';
const bodyFile = join(tmpdir(), `vera-${randomUUID()}.json`);
writeFileSync(bodyFile, BAD_BODY);
const explained = await explainFile(bodyFile, {}).finally(() => rmSync(bodyFile));

const code = (text) => `\`${text}\``;
const table = (columns, rows) =>
  [columns, columns.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");
const checkRow = ({ id, level, statement, source }) => [code(id), level, statement, source];
const scenarioTable = (list) =>
  table(
    ["Scenario", "What happens"],
    list.map(({ name, summary }) => [code(name), summary]),
  );
const COLUMNS = ["Check", "Level", "Statement", "Source"];

const flagOf = (name) => OPTIONS.find((it) => it.name === name).key;

const SECTIONS = {
  sample: ["```", terminalOf(sample, { rerun: lastFailedLine(sample, {}) }), "```"].join("\n"),
  explain: ["```", `$ echo '${BAD_BODY}' | npx vera-conform explain -`, ...explained.lines, "```"].join("\n"),
  aside: table(
    ["Flag", "Settings that it sets aside"],
    OPTIONS.filter(({ setsAside }) => setsAside).map(({ key, setsAside }) => [
      code(`--${key}`),
      setsAside.map((name) => code(flagOf(name))).join(", "),
    ]),
  ),
  counts: [
    `- There are ${checks.length} checks of servers, and ${faults.length} faults that can be put into the mock. Each fault is caught by its check, run alone.`,
    `- ${legal.length} servers that differ only in ways that the contract allows all pass. So does one built on the real AI SDK.`,
    `- With every key, a \`standard\` run plans ${plans[2].cost.answers} paid answers (model calls), and its default cap is ${plans[2].caps.answers}. The cap of \`smoke\` is ${plans[1].caps.answers}, and \`free\` plans none.`,
  ].join("\n"),
  profiles: table(
    [
      "Profile",
      "Requests planned",
      "Default cap on requests",
      "Paid answers planned",
      "Default cap on answers",
    ],
    plans.map(({ cost, caps }, at) => [
      code(PROFILES[at]),
      cost.requests,
      caps.requests,
      cost.answers,
      caps.answers,
    ]),
  ),
  keys: table(
    ["Setting", "Commands that use it"],
    Object.entries(
      OPTIONS.filter(({ only }) => only !== "flag").reduce((groups, row) => {
        const takers = row.commands
          .filter((name) => name !== "mock" && !row.ignoredBy?.includes(name))
          .map((name) => (row.needsNamedFile?.includes(name) ? `${name} (only with \`--config\`)` : name))
          .join(", ");
        groups[takers] = [...(groups[takers] ?? []), code(row.key)];
        return groups;
      }, {}),
    ).map(([takers, keys]) => [keys.join(", "), takers]),
  ),
  help: [createProgram(), ...createProgram().commands]
    .map(
      (command) =>
        `### ${command.name()}\n\n\`\`\`\n${command.configureHelp({ helpWidth: 110 }).helpInformation()}\`\`\``,
    )
    .join("\n\n"),
  checks: [
    ...TOPIC_IDS.filter((topic) => checks.some((it) => it.topic === topic)).flatMap((topic) => [
      `## ${TOPICS[topic]}`,
      `\`--topic ${topic}\``,
      table(
        [...COLUMNS, "Faults"],
        checks.filter((it) => it.topic === topic).map((it) => [...checkRow(it), it.faults.join(", ")]),
      ),
    ]),
    `## ${TOPICS.clients}`,
    "The `client` command runs these checks. Each is tested on a client that has only that one mistake.",
    table(COLUMNS, clientChecks.map(checkRow)),
  ].join("\n\n"),
  grammar: ["```", ...APIS.map((api) => diagram(api, builtInContract()[api].order)), "```"].join("\n"),
  untestable: table(
    ["Promise", "Why it cannot be tested"],
    untestable().map(({ promise, why }) => [promise, why]),
  ),
  scenarios: [
    "The contract allows these, so the suite passes each:",
    scenarioTable(legal),
    "These refuse or break on purpose, to test how a client copes:",
    scenarioTable(scenarios.filter((scenario) => !scenario.legal)),
  ].join("\n\n"),
};

const read = (page) => readFileSync(page, "utf8");

test.for(PAGES.filter((page) => read(page).match(GENERATED)))("%s is current", async (page) => {
  const current = read(page).replace(GENERATED, (_, start, name, end) => `${start}${SECTIONS[name]}\n${end}`);
  await expect(current).toMatchFileSnapshot(resolve(page));
});

/** A word has a letter or a digit, so the bars of a table are none. Code examples count. */
const wordsIn = (page) =>
  read(page)
    .replace(GENERATED, "")
    .split(/\s+/)
    .filter((word) => /[\p{L}\d]/u.test(word)).length;

test("the manual has at most 12,000 words that are not generated", () => {
  expect(PAGES.reduce((sum, page) => sum + wordsIn(page), 0)).toBeLessThanOrEqual(12_000);
});

test("the glossary has at most 25 terms", () => {
  const [, , ...rows] = read("docs/glossary.md").match(/^\|[^|]+/gm);
  expect(rows.flatMap((terms) => terms.split(",")).length).toBeLessThanOrEqual(25);
});

test("the names of checks, faults and scenarios are permanent", async () => {
  const names = [...checks, ...clientChecks, ...faults, ...scenarios].map(({ id, name }) => id ?? name);
  await expect(`${names.join("\n")}\n`).toMatchFileSnapshot("names.txt");
});

test("the config file's schema has every flag", async () => {
  await expect(`${JSON.stringify(await configSchema(), null, 2)}\n`).toMatchFileSnapshot(
    "../spec/config.schema.json",
  );
});

test.for(formatSchemas())("the schema of $name is that of its types", async ({ name, schema }) => {
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(`../spec/${name}.schema.json`);
});

test.for([...PAGES, "CHANGELOG.md"])("the links of %s lead somewhere", (page) => {
  const anchors = (file) =>
    read(file)
      .match(/^#+ .*/gm)
      .map((line) =>
        line
          .replace(/^#+ |\./g, "")
          .toLowerCase()
          .replaceAll(" ", "-"),
      );
  const broken = [...read(page).matchAll(/]\(([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
    const file = path ? join(dirname(page), path) : page;
    return !existsSync(file) || (anchor && !anchors(file).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
