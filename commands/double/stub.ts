// A stub is accepted only if Vera could send it.

import {
  dig,
  isObject,
  items,
  type Json,
  type JsonObject,
  type Path,
  pointer,
} from "../../lib/basics/json.ts";
import { memoize } from "../../lib/basics/memoize.ts";
import { messageOf } from "../../lib/basics/setup-error.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import { explainValue } from "../../lib/contract/explain/explain.ts";
import type { Schema } from "../../lib/contract/schema.ts";
import { combine } from "../../lib/mock/scenarios/combine.ts";
import { APIS, type Api } from "../../lib/model/api/terms.ts";
import { breachesIn } from "./judged.ts";
import { errorsOf } from "./replies.ts";

export interface Stub {
  /** `question` is a part of the question's text, and `matches` a regular expression. The request must enable `tools`. */
  when?: { api?: Api; question?: string; matches?: string; tools?: string[] };
  /** The fields of that API's JSON answer, or a documented `error` code, or a `scenario` by its name. */
  reply: JsonObject & { answer?: string; error?: string; scenario?: string };
  /** How many questions it answers. By default, all that match. */
  times?: number;
  /** How long to wait before the response's first byte. */
  delayMs?: number;
}

/** A stub that was accepted, with the APIs that it is for. */
export interface VettedStub extends Stub {
  apis: Api[];
}

export interface StubMistake {
  path: Path;
  /** It begins with the path. */
  message: string;
}

const TEXT: Schema = { type: "string", minLength: 1 };

/** The schema, with no field allowed that it does not list. A fixture's misspelt field would otherwise pass. */
const closed = memoize((schema: Schema): Schema => {
  const { properties, items: item, additionalProperties: others } = schema;
  if (item) return { ...schema, items: closed(item) };
  if (typeof others === "object") return { ...schema, additionalProperties: closed(others) };
  if (!properties) return schema;
  const fields = Object.entries(properties).map(([name, field]) => [name, closed(field)]);
  return { ...schema, properties: Object.fromEntries(fields), additionalProperties: others ?? false };
});

const HOUR_MS = 3_600_000;

const stubSchema = memoize(({ v3 }: Contract): Schema => {
  const tools: Schema = {
    type: "array",
    minItems: 1,
    items: { type: "string", enum: v3.tools.map(({ id }) => id) },
  };
  return closed({
    type: "object",
    required: ["reply"],
    properties: {
      when: {
        type: "object",
        properties: { api: { type: "string", enum: [...APIS] }, question: TEXT, matches: TEXT, tools },
      },
      reply: { type: "object" },
      times: { type: "integer", minimum: 1 },
      delayMs: { type: "integer", minimum: 0, maximum: HOUR_MS },
    },
  });
});

/** A reply may leave out any field of the answer. */
const replySchema = memoize(({ properties }: Schema) =>
  closed({ type: "object", properties: { ...properties, error: TEXT, scenario: TEXT } }),
);

const mistakesBy = (schema: Schema, value: Json | undefined, at: Path): StubMistake[] =>
  explainValue(schema, value, at).map(({ path, message, meant }) => ({
    path,
    message: `${message.replace(/^the body/, "the stub")}${meant ? `. ${meant}` : ""}`,
  }));

const mistake = (path: Path, what: string): StubMistake => ({ path, message: `${pointer(path)} ${what}` });

/** Why scenarios cannot be had together, if they cannot. */
export function whyNotCombined(names: string[]): string | undefined {
  try {
    combine(names);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** The APIs that have most of a reply's fields, and its error. */
function apisFor(reply: JsonObject, contract: Contract): Api[] {
  const fit = (api: Api): number =>
    Object.keys(reply).filter((name) => contract[api].answer.properties?.[name]).length +
    Number(errorsOf(contract, api).has(String(reply.error)));
  return APIS.filter((api) => APIS.every((other) => fit(api) >= fit(other)));
}

function inReply(reply: JsonObject, api: Api, contract: Contract, scenarios: string[]): StubMistake[] {
  const inFields = [
    ...mistakesBy(replySchema(contract[api].answer), reply, ["reply"]),
    ...items(reply.tool_outputs).flatMap((entry, at) => {
      const output = dig(entry, "output");
      const tool = contract.v3.tools.find(({ id }) => id === dig(entry, "tool"));
      const path = ["reply", "tool_outputs", at, "output"];
      return tool?.payload && output !== undefined ? mistakesBy(closed(tool.payload), output, path) : [];
    }),
  ];
  const kind = ["error", "scenario"].find((name) => name in reply);
  if (kind && Object.keys(reply).length > 1)
    return [
      mistake(
        ["reply", kind],
        "must stand alone: a reply is an answer, an error or a scenario. Make two stubs",
      ),
    ];
  if (kind && inFields.length > 0) return inFields;
  if (kind === "error") {
    const codes = [...errorsOf(contract, api).keys()];
    return mistakesBy({ type: "string", enum: codes }, reply.error, ["reply", "error"]);
  }
  if (kind === "scenario") {
    const why = whyNotCombined([...scenarios, String(reply.scenario)]);
    return why ? [mistake(["reply", "scenario"], `cannot be used. ${why}`)] : [];
  }
  // The checks repeat many of the schema's complaints, so those at the same path are dropped.
  const isKnown = (path: Path): boolean =>
    inFields.some((it) =>
      [pointer(it.path), pointer(path)].some((one, at, both) => `${one}/`.startsWith(`${both[1 - at]}/`)),
    );
  const judged = breachesIn(reply, api, contract)
    .filter(({ path }) => !isKnown(["reply", ...(path.length > 0 ? path : ["answer"])]))
    .map(({ path, message }) => mistake(["reply", ...path], message));
  return [...inFields, ...judged];
}

/** What is wrong with a `when` that its schema cannot say. */
function inWhen(when: Json | undefined): StubMistake[] {
  const mistakes =
    dig(when, "tools") && dig(when, "api") === "v2"
      ? [mistake(["when", "tools"], "cannot match, since v2 has no tools")]
      : [];
  try {
    new RegExp(String(dig(when, "matches")));
  } catch (error) {
    mistakes.push(mistake(["when", "matches"], `cannot be used. ${messageOf(error)}`));
  }
  return mistakes;
}

/** Accepts a stub, or gives every way in which it breaks the contract. `scenarios` are those that the mock already has. */
export function vetStub(
  value: Json | undefined,
  contract: Contract,
  scenarios: string[],
): VettedStub | StubMistake[] {
  const mistakes = [...mistakesBy(stubSchema(contract), value, []), ...inWhen(dig(value, "when"))];
  const reply = dig(value, "reply");
  if (!isObject(reply)) return mistakes;
  const named = APIS.filter(
    (api) => api === (dig(value, "when", "api") ?? (dig(value, "when", "tools") && "v3")),
  );
  const apis = named.length > 0 ? named : apisFor(reply, contract);
  // Without `api`, a mistake would be told once for each.
  mistakes.push(
    ...(apis.map((api) => inReply(reply, api, contract, scenarios)).find((it) => it.length > 0) ?? []),
  );
  return mistakes.length > 0 ? mistakes : { ...(value as unknown as Stub), apis };
}
