// The day that the API changes: Vera publishes a newer spec, and nothing of ours is edited.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { prepareRun } from "../commands/run.ts";
import { loadContract } from "../lib/contract/load.ts";
import { violations } from "../lib/contract/validate.ts";
import { editAnswer } from "../lib/mock/edits/answers.ts";
import { insertBefore } from "../lib/mock/edits/frames.ts";
import { editStatus } from "../lib/mock/edits/replies.ts";
import { editBody } from "../lib/mock/edits/requests.ts";
import { renderHtml } from "../lib/report/pages/report.ts";
import { renderTerminal } from "../lib/report/terminal.ts";
import { hasShared } from "./helpers/documents.ts";
import { idsWith, messagesWith, resultOf, runAgainst } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";

const ours = () => parse(readFileSync("spec/openapi.yaml", "utf8"));
const DEPTHS = ["brief", "usual", "thorough"];

function newer() {
  const spec = ours();
  const { schemas } = spec.components;
  const { responses } = spec.paths["/api/chat/v3"].post;
  schemas.AgentToolId.enum.push("slideDeck");
  schemas.AgentToolOutput.properties.tool.enum.push("slideDeck");
  const properties = { title: { type: "string" }, slides: { type: "integer" } };
  schemas.AgentToolPayloadSlideDeck = { type: "object", required: ["title"], properties };
  schemas.AgentChatRequest.properties.depth = { type: "string", enum: DEPTHS };
  schemas.ChatRequest.properties.concise = { type: "boolean" };
  schemas.AgentChatError.properties.error.properties.code.enum.push("thread_expired");
  const expired = { error: { code: "thread_expired", message: "Too old." } };
  responses[404].content["application/json"].examples = { expired: { value: expired } };
  responses[200].content["text/event-stream"].examples = {
    progress: { value: 'data: {"type":"progress"}\n\n' },
  };
  const parameters = [{ name: "id", in: "path", required: true, schema: { type: "string" } }];
  spec.paths["/api/chat/v3/threads/{id}"] = {
    delete: { parameters, responses: { 204: { description: "Gone." } } },
  };
  return spec;
}

/** The mock, with all that the newer spec has. */
const newerServer = (carrier, extra = {}) => [
  editBody((body, { api }) => {
    const { depth, concise, ...rest } = body;
    const isValid =
      api === "v3"
        ? [undefined, ...DEPTHS].includes(depth) && concise === undefined
        : [undefined, true, false].includes(concise);
    if (!isValid) return { ...body, question: "" };
    return Array.isArray(rest.tools)
      ? { ...rest, tools: rest.tools.filter((id) => id !== "slideDeck") }
      : rest;
  }),
  editAnswer(({ toolCalls, text }, { rawBody }) => {
    const { tools, question } = JSON.parse(rawBody);
    if (!tools?.includes("slideDeck") || !question.includes("slideDeck")) return {};
    const title = `Slides ${text.match(/REF-\w+/g) ?? ""}`;
    const call = { id: "call-slides", tool: "slideDeck", carrier, payload: { title, slides: 3, ...extra } };
    return { toolCalls: [...toolCalls, call], text: carrier === "input" ? "" : text };
  }),
  editStatus(404, ({ json }) =>
    json?.error?.code === "thread_not_found"
      ? { json: { error: { ...json.error, code: "thread_expired" } } }
      : {},
  ),
  insertBefore("finish-step", { type: "progress" }),
];

describe("a spec with a new tool, request fields, error code, frame and route", () => {
  const run = (context, edits, options) =>
    runAgainst(edits, {
      spec: scratch(context).write("newer.json", JSON.stringify(newer())),
      limitedTools: ["drug", "slideDeck"],
      tools: undefined,
      ...options,
    });

  test.for(["input", "output"])(
    "finds its server conformant, with the payload in the %s",
    async (carrier, context) => {
      const report = await run(context, newerServer(carrier));
      expect([report.verdict, messagesWith(report, "fail"), messagesWith(report, "warn")]).toEqual([
        "conformant",
        [],
        [],
      ]);
      expect(resultOf(report, "v3.tools.delivers.slideDeck").status).toBe("pass");
      const added = report.specCoverage.filter(({ change }) => change === "added");
      expect(Object.fromEntries(added.map(({ name, seen }) => [name, seen]))).toEqual({
        '/tools/* = "slideDeck"': "answer",
        "slideDeck payload /title": "answer",
        "slideDeck payload /slides": "answer",
        "/depth": "answer",
        ...Object.fromEntries(DEPTHS.map((depth) => [`/depth = "${depth}"`, "answer"])),
        "/concise": "answer",
        "/concise = true": "answer",
        "/concise = false": "answer",
        "404 thread_expired": "free",
        progress: "answer",
        "DELETE /api/chat/v3/threads/{id}": "nothing",
      });
      expect(renderTerminal(report, { verbose: true })).toMatch(
        /not tested\S*\n +operation: DELETE \/api\/chat\/v3\/threads\/\{id\}\n/,
      );
      const page = renderHtml(report);
      for (const { exchange } of report.specCoverage.filter(({ seen }) => seen !== "nothing"))
        expect(page.includes(`id="exchange-${exchange}"`)).toBe(true);
    },
  );

  test.for(["input", "output"])("fails a leak in the new tool's %s", async (carrier, context) => {
    const report = await run(context, newerServer(carrier, { systemPrompt: "x" }), { only: ["v3.payloads"] });
    expect(idsWith(report, "fail")).toEqual(["v3.payloads.trimmed"]);
    expect(resultOf(report, "v3.payloads.trimmed").findings.map(({ path }) => path)).toContain(
      `/${carrier}/systemPrompt`,
    );
  });

  test("keeps the spare answers, and every request of smoke", async (context) => {
    const spec = scratch(context).write("newer.json", JSON.stringify(newer()));
    const planOf = async (options) => (await prepareRun({ mock: true, seed: 1, ...options })).plan;
    const [standard, smoke, before] = [
      await planOf({ spec }),
      await planOf({ spec, profile: "smoke" }),
      await planOf({ profile: "smoke" }),
    ];
    expect(standard.caps.answers - standard.cost.answers).toBe(3);
    expect(smoke.cost).toEqual(before.cost);
  });

  test("does not let one known code stand for another", async (context) => {
    const swapped = editStatus(413, ({ json }) => ({
      json: { error: { ...json.error, code: "conversation_too_long" } },
    }));
    const report = await run(context, [...newerServer("output"), swapped], { only: ["v3.limits.question"] });
    expect(idsWith(report, "fail")).toEqual(["v3.limits.question"]);
  });
});

test("keywords beside a $ref apply with its target's", async (context) => {
  const spec = ours();
  const { schemas } = spec.components;
  schemas.Note = {
    type: "object",
    required: ["a"],
    properties: { a: { type: "string", maxLength: 2, pattern: "^x" } },
  };
  schemas.AgentChatRequest.properties.note = {
    $ref: "#/components/schemas/Note",
    required: ["b"],
    properties: { a: { maxLength: 9, pattern: "y$" }, b: { type: "integer" } },
  };
  const { v3 } = await loadContract({ spec: scratch(context).write("newer.json", JSON.stringify(spec)) });
  const wrongIn = (note) => violations(v3.request.properties.note, note).map(({ path }) => path);
  expect(
    [{ a: "xy", b: 1 }, {}, { a: "xxy", b: 1 }, { a: "xx", b: 1 }, { a: "yy", b: 1 }].map(wrongIn),
  ).toEqual([[], ["/a", "/b"], ["/a"], ["/a"], ["/a"]]);
});

describe("Markdown pages", () => {
  /** One operation to a page, each with the components. */
  function pageOf(context, spec, path) {
    const block = stringify({ ...spec, paths: { [path]: spec.paths[path] } });
    const text = `# Send a message\n\n\`\`\`js\nfetch()\n\`\`\`\n\n\`\`\`\`yaml /openapi.json post ${path}\n${block}\`\`\`\`\n`;
    return scratch(context).write(`${path.split("/").at(-1)}.md`, `\ufeff${text.replaceAll("\n", "\r\n")}`);
  }

  test("are merged, and ours stands in for an API that none has", async (context) => {
    const [v2, v3] = [pageOf(context, ours(), "/api/chat/v2"), pageOf(context, newer(), "/api/chat/v3")];
    const [both, one] = [await loadContract({ spec: [v2, v3] }), await loadContract({ spec: [v3] })];
    expect([both.source.file, one.source.file]).toEqual(["v2.md, v3.md", "built-in, v3.md"]);
    for (const { v3, routes, source } of [both, one]) {
      expect(v3.tools.map(({ id }) => id)).toContain("slideDeck");
      expect([routes, source.unusedActions]).toEqual([[], []]);
    }
  });

  test("that have lost their indentation are refused with that cause", async (context) => {
    const text = readFileSync(pageOf(context, ours(), "/api/chat/v3"), "utf8");
    const flat = [text.replace(/^ +/gm, ""), text.replace(/\s+/g, " ")].map((it, at) =>
      scratch(context).write(`${at}.md`, it),
    );
    const copies = hasShared ? ["v2", "v3"].map((api) => `../shared/vera-docs/${api}-reference.txt`) : [];
    for (const spec of [...flat, ...copies])
      await expect(loadContract({ spec })).rejects.toThrow(/lost its indentation/);
  });
});

test.for(["smoke", "full"])(
  "a %s run sends a newly required field in every valid body",
  async (profile, context) => {
    const spec = ours();
    for (const name of ["AgentChatRequest", "ChatRequest"]) {
      spec.components.schemas[name].properties.depth = { type: "string", enum: DEPTHS };
      spec.components.schemas[name].required.push("depth");
    }
    const server = editBody(({ depth, ...rest }) =>
      DEPTHS.includes(depth) ? rest : { ...rest, question: "" },
    );
    const file = scratch(context).write("newer.json", JSON.stringify(spec));
    expect(messagesWith(await runAgainst(server, { spec: file, profile }), "fail")).toEqual([]);
  },
);
