// Brings an OpenAPI document to the one form: each operation is written out whole, with its schemas in the one form.

import { dig, entries, isObject, items, type Json, type JsonObject, pointer } from "../../basics/json.ts";
import { API } from "../../model/api/apis.ts";
import { APIS } from "../../model/api/terms.ts";
import { mediaType } from "../../model/runs/exchange.ts";
import { typeName } from "../schema.ts";
import { FormError, schemaFormer, targetOf } from "./schemas.ts";

/** Vera names each payload's schema after its tool. */
export const PAYLOAD = "AgentToolPayload";

const METHOD = /^(get|put|post|delete|options|head|patch|trace|query)$/;
const STATUS = /^([1-5](\d\d|XX)|default)$/i;

export function isChat(method: string, path: string): boolean {
  return method === "post" && APIS.some((api) => API[api].path === path);
}

/** The key under which a status is documented: itself, its range or `default`. */
export function keyOfStatus(responses: Json | undefined, status: number): string | undefined {
  const keys = entries(responses).map(([key]) => key);
  // Beside a documented success, `default` describes errors.
  const others = status >= 300 || !keys.some((key) => key.startsWith("2")) ? ["default"] : [];
  return [String(status), `${String(status)[0]}XX`, ...others].find((key) => keys.includes(key));
}

type Former = (node: JsonObject, at: string) => Json;

/**
 * Throws if a chat operation or a payload cannot be formed. Any other operation then has only `x-unusable`, with the
 * cause, and any other component is left out.
 */
export function inOneForm(document: JsonObject): JsonObject {
  const schema = schemaFormer(document);

  /** An object that may be a $ref, with the place where it is written. */
  function followed(node: Json | undefined, at: string, seen: string[] = []): [JsonObject, string] {
    if (!isObject(node)) throw new FormError(at, `there is ${typeName(node)} in place of an object`);
    const { $ref, ...beside } = node;
    if (typeof $ref !== "string") return [node, at];
    if (seen.includes($ref)) throw new FormError(at, `the $ref to ${$ref} leads back to itself`);
    const [target, place] = followed(targetOf(document, $ref, at), $ref, [...seen, $ref]);
    return [{ ...target, ...beside }, place];
  }

  /** Forms each member of `node[key]`, and gives it the name that `rename` returns, if any. */
  function members(
    node: JsonObject,
    at: string,
    key: string,
    form: Former,
    rename = (name: string): string | undefined => name,
  ): JsonObject {
    if (node[key] === undefined) return {};
    const [all, place] = followed(node[key], at + pointer([key]));
    const formed = entries(all).flatMap(([written, member]) => {
      const name = rename(written);
      return name === undefined ? [] : [[name, form(...followed(member, place + pointer([written])))]];
    });
    return { [key]: Object.fromEntries(formed) };
  }

  /** A media type, a header or a parameter. */
  const holder: Former = (node, at) => ({
    ...node,
    ...Object.fromEntries(
      ["schema", "itemSchema"]
        .filter((key) => key in node)
        .map((key) => [key, schema(node[key], `${at}/${key}`)]),
    ),
    ...(Array.isArray(node.examples) ? {} : members(node, at, "examples", (example) => example)),
    ...members(node, at, "x-frames", schema),
  });

  /** A request's body or a response. */
  const message: Former = (node, at) => ({
    ...node,
    ...members(node, at, "content", holder, (type) => mediaType({ "content-type": type })),
    ...members(node, at, "headers", holder, (name) => name.toLowerCase()),
  });

  function operation(item: JsonObject, itemAt: string, method: string): JsonObject {
    const [node, at] = followed(item[method], `${itemAt}/${method}`);
    const parametersOf = (owner: JsonObject, place: string): Json[] =>
      items(owner.parameters).map((it, index) => holder(...followed(it, `${place}/parameters/${index}`)));
    // An operation's own parameter replaces its path's.
    const parameters = new Map(
      [...parametersOf(item, itemAt), ...parametersOf(node, at)].map((it) => [
        `${dig(it, "in")} ${dig(it, "name")}`,
        it,
      ]),
    );
    const status = (key: string): string | undefined =>
      STATUS.test(key) ? key.replace("xx", "XX") : undefined;
    return {
      ...node,
      security: node.security ?? document.security ?? [],
      parameters: [...parameters.values()],
      ...(node.requestBody
        ? { requestBody: message(...followed(node.requestBody, `${at}/requestBody`)) }
        : {}),
      ...members(node, at, "responses", message, status),
    };
  }

  function pathItem(path: string, written: Json | undefined): JsonObject {
    const form = () => followed(written, `#${pointer(["paths", path])}`);
    const [item, at] = unlessUnusable(
      isChat("post", path),
      form,
      (cause) => [{ get: { "x-unusable": cause } }, ""] as [JsonObject, string],
    );
    const operations = Object.keys(item)
      .filter((key) => METHOD.test(key))
      .map((method) => [
        method,
        unlessUnusable(
          isChat(method, path),
          () => operation(item, at, method),
          (cause) => ({ operationId: dig(item, method, "operationId"), "x-unusable": cause }),
        ),
      ]);
    return Object.fromEntries(operations);
  }

  // The chat operations go first, so that a cycle is cut at the $ref farthest from them.
  const paths = entries(document.paths)
    .filter(([path]) => path.startsWith("/"))
    .sort(([a], [b]) => Number(isChat("post", b)) - Number(isChat("post", a)))
    .map(([path, item]) => [path, pathItem(path, item)]);
  const schemas = entries(dig(document, "components", "schemas")).flatMap(([name, node]) =>
    unlessUnusable(
      name.startsWith(PAYLOAD),
      () => [[name, schema(node, `#${pointer(["components", "schemas", name])}`)]],
      () => [],
    ),
  );
  const components = {
    ...Object.fromEntries(entries(document.components)),
    schemas: Object.fromEntries(schemas),
  };
  return { security: document.security, paths: Object.fromEntries(paths), components };
}

function unlessUnusable<T>(isNeeded: boolean, form: () => T, instead: (cause: string) => T): T {
  try {
    return form();
  } catch (error) {
    if (isNeeded || !(error instanceof FormError)) throw error;
    return instead(error.message);
  }
}
