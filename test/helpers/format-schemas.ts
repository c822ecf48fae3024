// The JSON Schemas of the files that we store and of the client protocol, from their types. JSDoc tags give the bounds.
// None of these types may refer to itself, even through `Pick`.

import { createGenerator } from "ts-json-schema-generator";
import { isObject } from "../../lib/basics/json.ts";

const FORMATS = {
  report: { title: "report.json", type: "Report", file: "lib/model/reports/report.ts" },
  checklist: { title: "checklist.json", type: "Checklist", file: "lib/model/reports/checklist.ts" },
  exchanges: { title: "exchanges.har", type: "Archive", file: "lib/recording/archive.ts" },
  "client-protocol": {
    title: "The client protocol",
    type: "Message",
    file: "suites/clients/protocol.ts",
  },
};

/** Types that a schema leaves open. Each release has its own probes, and judges the recordings of any other. */
const OPEN = {
  Json: {},
  JsonObject: { type: "object" },
  ProbeId: { type: "string" },
  Purpose: { type: "string" },
  StepKind: { type: "string" },
};

/** Each format's schema, by its name in spec/. */
export function formatSchemas() {
  const generator = createGenerator({
    path: `{${Object.values(FORMATS).map(({ file }) => file)}}`,
    additionalProperties: true,
    topRef: false,
    skipTypeCheck: true,
  });
  return Object.entries(FORMATS).map(([name, { title, type }]) => {
    const { $schema: _, definitions, ...root } = generator.createSchema(type);
    const schema = withDefinitions(root, { ...definitions, ...OPEN });
    return { name, schema: { $schema: "https://json-schema.org/draft/2020-12/schema", title, ...schema } };
  });
}

/** A schema with the objects and lists that it refers to under `$defs`, in camel case. Simple types are put in place. */
function withDefinitions(root, definitions) {
  const $defs = {};
  const convert = (schema) =>
    JSON.parse(JSON.stringify(schema), (_, value) => (value?.$ref ? resolved(value) : joined(value)));
  const resolved = ({ $ref, ...rest }) => {
    const type = decodeURIComponent($ref.replace("#/definitions/", ""));
    const schema = convert(definitions[type]);
    if (!(schema.properties || schema.items || schema.anyOf || schema.$ref)) return { ...schema, ...rest };
    const name = type[0].toLowerCase() + type.slice(1);
    $defs[name] = schema;
    return { $ref: `#/$defs/${name}`, ...rest };
  };
  return { ...convert(root), $defs };
}

/** A union of words, or of different types, as one schema. An error can then say what is wrong, which `anyOf` hides. */
function joined(schema) {
  if (!isObject(schema) || !schema.anyOf) return schema;
  const { anyOf, ...rest } = schema;
  const words = anyOf.flatMap((it) => it.enum ?? it.const ?? null);
  if (words.every((word) => typeof word === "string")) return { ...rest, type: "string", enum: words };
  const types = anyOf.flatMap(({ type }) => type);
  const areDistinct = types.every(Boolean) && new Set(types).size === types.length;
  return areDistinct && words.every((word) => word === null)
    ? Object.assign(rest, ...anyOf, { type: types })
    : schema;
}
