// Rewrites a spec in ways that keep its meaning, as another generator would write it.
import fc from "fast-check";
import { stringify } from "yaml";

const SCHEMAS = "#/components/schemas/";
const isObject = (it) => typeof it === "object" && it !== null && !Array.isArray(it);
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** The spec as YAML, in which each part that occurs twice is an alias. */
function withAliases(spec) {
  const first = new Map();
  const shared = (node) => {
    if (typeof node !== "object" || node === null) return node;
    const text = JSON.stringify(node);
    if (!first.has(text)) first.set(text, Array.isArray(node) ? node.map(shared) : mapValues(node, shared));
    return first.get(text);
  };
  return stringify(shared(spec));
}

/** The text of another spec with the same meaning. It also has `unrelated` routes, none of which a run may send. */
export function rewritten(spec, seed) {
  const numbers = fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: 3000 });
  let drawn = 0;
  const next = () => numbers[drawn++ % numbers.length];
  const pick = (...choices) => choices[next() % choices.length];
  const rate = pick(100, 300, 600);
  const sometimes = () => next() < rate;
  const shuffled = (list) =>
    list
      .map((it) => [next(), it])
      .sort(([a], [b]) => a - b)
      .map(([, it]) => it);
  const openapi = pick("3.0.3", "3.1.0", "3.2.0");
  const isOld = openapi === "3.0.3";
  const schemas = {};
  const names = new Map();

  function extracted(schema) {
    const name = `Part${Object.keys(schemas).length}`;
    schemas[name] = schema;
    return { $ref: SCHEMAS + name };
  }

  /** A component is written out in place, renamed or kept. */
  function referred(name) {
    if (sometimes()) return rewrite(spec.components.schemas[name]);
    if (!names.has(name)) {
      names.set(name, sometimes() ? `Renamed${name}` : name);
      schemas[names.get(name)] = {};
      schemas[names.get(name)] = rewrite(spec.components.schemas[name]);
    }
    const ref = { $ref: SCHEMAS + names.get(name) };
    return pick(ref, ref, { allOf: [ref] }, isOld ? ref : { ...ref, description: "As above." });
  }

  function orNull(plain) {
    const schema = rewrite(plain);
    const beside = schema.$ref ? { allOf: [schema] } : schema;
    if (isOld)
      return pick(
        { ...beside, nullable: true },
        { allOf: [extracted(schema), { nullable: true }] },
        { anyOf: [schema, { nullable: true }] },
        { oneOf: [schema, { type: "string", nullable: true, enum: [null] }] },
      );
    const none = pick({ type: "null" }, { const: null }, { enum: [null] });
    const listed = schema.type && { ...schema, type: shuffled([schema.type, "null"]) };
    return pick(
      { [pick("anyOf", "oneOf")]: shuffled([schema, none]) },
      listed || { ...beside, nullable: true },
    );
  }

  function inTwoParts({ properties, required = [], ...rest }) {
    const fields = shuffled(Object.entries(properties));
    const cut = next() % (fields.length + 1);
    const [base, added] = [fields.slice(0, cut), fields.slice(cut)].map((some) => {
      const own = some.map(([name]) => name).filter((name) => required.includes(name));
      return {
        type: "object",
        properties: Object.fromEntries(some),
        ...(own.length > 0 && { required: own }),
      };
    });
    return pick(
      { allOf: [base, { ...added, ...rest }] },
      { allOf: [extracted(base), added], ...rest },
      { allOf: [extracted(base)], ...added, ...rest },
    );
  }

  function rewrite(schema) {
    if (schema.$ref) return referred(schema.$ref.slice(SCHEMAS.length));
    const { nullable, oneOf, anyOf, ...own } = schema;
    const branches = oneOf ?? anyOf;
    if (nullable) return orNull(own);
    if (branches?.at(-1).type === "null") return orNull(branches[0]);
    if (branches) return { [pick("oneOf", "anyOf")]: shuffled(branches.map(rewrite)) };
    let result = own;
    if (own.items) result.items = rewrite(own.items);
    if (isObject(own.additionalProperties)) result.additionalProperties = rewrite(own.additionalProperties);
    if (own.additionalProperties === true) result.additionalProperties = pick(true, {});
    if (own.properties) {
      result.properties = mapValues(own.properties, rewrite);
      if (sometimes()) result = inTwoParts(result);
    } else if (own.enum && sometimes()) {
      const { enum: values, ...rest } = own;
      const each = values.map((value) => (isOld ? { type: own.type, enum: [value] } : { const: value }));
      result = pick({ ...own, enum: shuffled(values) }, { ...rest, anyOf: each });
    } else if (own.minLength && sometimes()) result = { allOf: [{ type: "string" }, own] };
    else if (own.minimum !== undefined && own.minimum > -Number.MAX_SAFE_INTEGER - 1 && isOld)
      result = { ...own, exclusiveMinimum: false };
    return sometimes() ? extracted(result) : result;
  }

  function inPaths(node, key) {
    if (key === "schema") return rewrite(node);
    if (!isObject(node)) return node;
    if (node.$ref) return inPaths(spec.components.responses[node.$ref.split("/").at(-1)]);
    const members = Object.entries(mapValues(node, inPaths));
    if (key !== "content") return Object.fromEntries(shuffled(members));
    return Object.fromEntries(
      members.map(([type, it]) => [sometimes() ? `${type}; charset=utf-8` : type, it]),
    );
  }

  const paths = inPaths(spec.paths);
  const unrelated = { "/api/files/{id}": "get", "/api/chat/v3/feedback": "post" };
  for (const [path, method] of Object.entries(unrelated)) {
    const schema = pick({ $ref: "files.yaml#/File" }, { type: "string" });
    const parameters =
      method === "get" ? [{ name: "id", in: "path", required: true, schema: { type: "string" } }] : [];
    paths[path] = {
      [method]: {
        parameters,
        responses: { 200: { description: "", content: { "application/json": { schema } } } },
      },
    };
  }
  const result = {
    ...spec,
    openapi,
    paths,
    components: { securitySchemes: spec.components.securitySchemes, schemas },
  };
  return {
    text: pick(JSON.stringify, withAliases)(result),
    unrelated: Object.entries(unrelated).map(([path, method]) => `${method.toUpperCase()} ${path}`),
  };
}
