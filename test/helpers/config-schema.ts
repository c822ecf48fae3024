import { OPTIONS } from "../../commands/job/option-table.ts";
import { loadContract } from "../../lib/contract/load.ts";

const TEXT = { type: "string", pattern: "\\S" };
const oneOrMore = (item) => ({ ...item, type: [item.type, "array"].flat(), items: item });

function schemaOf({ value, takes, list }) {
  if (!value) return { type: "boolean" };
  if (takes?.max) return { type: takes.whole ? "integer" : "number", minimum: takes.min, maximum: takes.max };
  if (!takes?.oneOf) return list ? oneOrMore(TEXT) : TEXT;
  const words = { enum: takes.oneOf };
  if (!list) return { type: "string", ...words };
  return { anyOf: [{ type: "array" }, words], type: ["string", "array"], minItems: 1, items: words };
}

/** spec/config.schema.json, from the table of options. */
export async function configSchema() {
  const questions = { ...oneOrMore(TEXT), minItems: 1 };
  const kinds = ["none", ...(await loadContract()).v3.tools.map(({ id }) => id)];
  /** The two keys that take a map. */
  const maps = {
    header: oneOrMore({
      ...TEXT,
      type: ["string", "object"],
      additionalProperties: { type: ["string", "number", "boolean"] },
    }),
    questions: {
      type: "object",
      properties: Object.fromEntries(kinds.map((kind) => [kind, questions])),
      additionalProperties: questions,
    },
  };
  const keys = OPTIONS.filter(({ only }) => only !== "flag").map((row) => [
    row.key,
    { description: row.help, ...(maps[row.key] ?? schemaOf(row)) },
  ]);
  return {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    title: "vera-conform.yaml",
    description:
      "The long flags, without their dashes. A flag or a variable wins. Paths are relative to the file.",
    type: "object",
    additionalProperties: false,
    properties: {
      version: { description: "the version of this file's format", const: 1 },
      ...Object.fromEntries(keys),
    },
  };
}
