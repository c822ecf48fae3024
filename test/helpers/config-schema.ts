import { createProgram } from "../../bin/program.ts";
import { RANGES } from "../../commands/job/options.ts";
import { loadContract } from "../../lib/contract/load.ts";
import { APIS, PROFILES } from "../../lib/model/terms.ts";

const TEXT = { type: "string", pattern: "\\S" };
const oneOrMore = (item) => ({ ...item, type: [item.type, "array"].flat(), items: item });

/** What a flag's parser does not show. */
const SPECIAL = {
  profile: { type: "string", enum: PROFILES },
  api: {
    anyOf: [{ type: "array" }, { enum: APIS }],
    type: ["string", "array"],
    minItems: 1,
    items: { enum: APIS },
  },
  header: oneOrMore({
    ...TEXT,
    type: ["string", "object"],
    additionalProperties: { type: ["string", "number", "boolean"] },
  }),
};

function schemaOf(option) {
  if (option.isBoolean()) return { type: "boolean" };
  const parse = (typed) => (option.parseArg ? option.parseArg(typed, undefined) : typed);
  if (typeof parse("1") === "number") {
    const { min, max, whole } = RANGES[option.attributeName()] ?? {};
    return { type: whole ? "integer" : "number", minimum: min, maximum: max };
  }
  const path = /<(file|dir|report)>/.test(option.flags) || undefined;
  if (!Array.isArray(parse("1"))) return { ...TEXT, "x-path": path };
  return { ...oneOrMore(TEXT), "x-path": path, "x-commas": parse("a,b").length > 1 || undefined };
}

/** spec/config.schema.json, from the flags of each command that reads the file. */
export async function configSchema() {
  const program = createProgram();
  const flags = [program, ...program.commands]
    .filter(({ options }) => options.some((option) => option.name() === "config"))
    .flatMap(({ options }) => options)
    .filter((option) => !/^(config|version|json)$/.test(option.name()))
    .filter((option, at, all) => all.findIndex((it) => it.name() === option.name()) === at);
  const questions = { ...oneOrMore(TEXT), minItems: 1 };
  const kinds = ["none", ...(await loadContract()).v3.tools.map(({ id }) => id)];
  return {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    title: "vera-conform.yaml",
    description:
      "The long flags, without their dashes. A flag or a variable wins. Paths are relative to the file.",
    type: "object",
    additionalProperties: false,
    properties: {
      version: { description: "the version of this file's format", const: 1 },
      ...Object.fromEntries(
        flags.map((it) => [
          it.name(),
          { description: it.description, ...(SPECIAL[it.name()] ?? schemaOf(it)) },
        ]),
      ),
      questions: {
        description: "your own questions for each tool, and for none, in place of the built-in ones",
        type: "object",
        properties: Object.fromEntries(kinds.map((kind) => [kind, questions])),
        additionalProperties: questions,
      },
      checks: { description: "modules that export your own checks", ...oneOrMore(TEXT), "x-path": true },
    },
  };
}
