// What the spec in force has, and how much of it a run exercised.

import { isDeepStrictEqual } from "node:util";
import { dig, isObject, items, type Json } from "../basics/json.ts";
import { memoize } from "../basics/memoize.ts";
import type { Contract, Tool } from "../contract/contract.ts";
import { type Responses, valuesAt } from "../contract/responses.ts";
import { branches, type Schema } from "../contract/schema.ts";
import { API } from "../model/api/apis.ts";
import { APIS, type Api } from "../model/api/terms.ts";
import type { CoverageRow, Report } from "../model/reports/report.ts";
import { type Exchange, isPaid, isPaidRoute, isSuccess } from "../model/runs/exchange.ts";
import { errorCode, responseJson, sentJson, streamOf } from "../wire/read.ts";
import { isAnswered } from "./fates.ts";

/** One thing that the spec has. */
interface SpecItem extends Pick<CoverageRow, "operation" | "kind" | "name"> {
  api: Api;
  /** What the spec says of it, by which two specs are compared. */
  rules?: object;
  deprecated?: boolean;
  /** Whether an exchange of its API exercises it. */
  isIn(exchange: Exchange): unknown;
}

type Part = Omit<SpecItem, "operation" | "api">;
/** Finds values in an exchange: its request, its response, or some field of either. */
type Reader = (exchange: Exchange) => (Json | undefined)[];

/** The keywords that hold other schemas or only describe. All others are rules of the field itself. */
const NO_RULE = /^(properties|items|required|(one|any)Of|description|summary|title|examples?|x-.*)$/;

function rulesOf(schema: Schema): object[] {
  return branches(schema).map((it) =>
    Object.fromEntries(Object.entries(it).filter(([name, rule]) => !NO_RULE.test(name) && !isObject(rule))),
  );
}

/** Every field under a schema, and with `withValues` every value of an enum or a flag. */
function fieldsOf(
  kind: SpecItem["kind"],
  prefix: string,
  schema: Schema,
  read: Reader,
  withValues = false,
): Part[] {
  const into = (
    step: string,
    inner: Schema,
    pick: (value: Json | undefined) => (Json | undefined)[],
  ): Part[] => fieldsOf(kind, `${prefix}/${step}`, inner, (it) => read(it).flatMap(pick), withValues);
  return branches(schema).flatMap((branch): Part[] => {
    const { properties = {}, required = [], additionalProperties: others } = branch;
    const list = branch["x-reference"] ?? branch.items;
    const values = withValues ? (branch.enum ?? (branch.type === "boolean" ? [true, false] : [])) : [];
    const spelt = (value: Json | undefined): unknown =>
      branch["x-case-insensitive"] ? String(value).toLowerCase() : value;
    return [
      ...values.map(
        (value): Part => ({
          kind: "request value",
          name: `${prefix} = ${JSON.stringify(value)}`,
          isIn: (it) => read(it).some((sent) => spelt(sent) === spelt(value)),
        }),
      ),
      ...Object.entries(properties).flatMap(([name, field]) => [
        {
          kind,
          name: `${prefix}/${name}`,
          deprecated: field.deprecated,
          rules: [required.includes(name), rulesOf(field), field.items && rulesOf(field.items)],
          isIn: (it: Exchange) => read(it).some((value) => dig(value, name) !== undefined),
        },
        ...into(name, field, (value) => [dig(value, name)]),
      ]),
      ...(list ? into("*", list, items) : []),
      ...(typeof others === "object" ? into("*", others, (value) => Object.values(value ?? {})) : []),
    ];
  });
}

/** A tool's payloads in either lane. */
function payloadsOf({ id, carrier }: Tool): Reader {
  return (exchange) => {
    const listed = items(dig(responseJson(exchange), "tool_outputs")).filter((it) => dig(it, "tool") === id);
    const frames = (streamOf(exchange)?.frames ?? [])
      .filter((it) => it.type?.startsWith("tool-"))
      .map((it) => it.json ?? {});
    const calls = frames.filter(({ toolName }) => toolName === id).map(({ toolCallId }) => toolCallId);
    const own = frames.filter(({ toolCallId }) => calls.includes(toolCallId));
    return [
      ...listed.map((it) => dig(it, "output")),
      ...own.flatMap((it) => (carrier ? it[carrier] : [it.input, it.output])),
    ];
  };
}

function statusesOf(responses: Responses): Part[] {
  const nameOf = (status = 0): string | undefined => responses.get(status)?.range ?? String(status);
  return [...new Set([...responses.keys()].map(nameOf))].map((name = "") => ({
    kind: "status",
    name,
    isIn: (it) => nameOf(it.response?.status) === name,
  }));
}

/** Each code of each error's schema. It is listed under its statuses, if the spec says which they are. */
function codesOf(responses: Responses): Part[] {
  const listed = [...responses].flatMap(([status, { body, codes, range }]) => {
    const allowed = [...valuesAt(body, "error", "code"), ...valuesAt(body, "code")];
    const own = range ? [] : codes.length > 0 ? codes : allowed;
    return status < 400
      ? []
      : [...new Set([...own, ...allowed])].map((code) => ({
          code,
          status: own.includes(code) ? status : undefined,
        }));
  });
  return listed
    .filter(({ code, status }) => status || !listed.some((other) => other.code === code && other.status))
    .map(({ code, status }) => ({
      kind: "error code",
      name: status ? `${status} ${code}` : code,
      isIn: (it) =>
        (errorCode(it) ?? dig(responseJson(it), "code")) === code &&
        (!status || it.response?.status === status),
    }));
}

function partsOf(api: Api, contract: Contract): Part[] {
  const { request, answer, responses, frames } = contract[api];
  // A request that got 400, 401 or no response does not exercise its fields.
  const accepted: Reader = (it) => ([400, 401].includes(it.response?.status ?? 401) ? [] : [sentJson(it)]);
  const tools = API[api].entitlements ? contract.v3.tools : [];
  return [
    ...fieldsOf("request field", "", request, accepted, true),
    ...statusesOf(responses),
    ...codesOf(responses),
    // An error's fields are the same under each status, and go with it.
    ...fieldsOf("response field", "", answer, (it) =>
      it.response?.status === 200 ? [responseJson(it)] : [],
    ),
    ...tools.flatMap((tool) =>
      fieldsOf("response field", `${tool.id} payload `, tool.payload ?? {}, payloadsOf(tool)),
    ),
    ...[...frames.keys()].map(
      (type): Part => ({
        kind: "frame",
        name: type,
        isIn: (it) => streamOf(it)?.frames.some((frame) => frame.type === type),
      }),
    ),
  ];
}

const itemsOf = memoize((contract: Contract): Map<string, SpecItem> => {
  const chats = APIS.toReversed().flatMap((api): SpecItem[] => {
    const operation = `POST ${API[api].path}`;
    const parts: Part[] = [
      { kind: "operation", name: operation, isIn: () => true },
      ...partsOf(api, contract),
    ];
    return parts.map((part) => ({
      ...part,
      operation,
      api,
      isIn: (it) => it.operation === "chat" && part.isIn(it),
    }));
  });
  const routes = contract.routes.map(
    ({ name, api, isResume }): SpecItem => ({
      kind: "operation",
      name,
      operation: name,
      api,
      isIn: (it) => isSuccess(it) && (it.operation === name || (isResume && it.operation === "resume")),
    }),
  );
  const all = [...chats, ...routes];
  return new Map(all.map((it) => [[it.operation, it.kind, it.name].join(), it]));
});

function isRealAnswer(exchange: Exchange): boolean {
  return isPaidRoute(exchange) ? isSuccess(exchange) : isPaid(exchange) && isAnswered(exchange);
}

/** A row for each thing in the spec, of the APIs in scope, and for each that the built-in spec has and this one lacks. */
export function coverageOf(exchanges: Exchange[], contract: Contract, apis: Api[]): Report["specCoverage"] {
  const [inForce, builtIn] = [itemsOf(contract), itemsOf(contract.builtIn ?? contract)];
  const bestFirst = [
    ...exchanges.filter(isRealAnswer),
    ...exchanges.filter((it) => it.response && !isRealAnswer(it)),
  ];
  return [...new Map([...inForce, ...builtIn]).keys()].flatMap((key): CoverageRow[] => {
    const [now, before] = [inForce.get(key), builtIn.get(key)];
    const { api, operation, kind, name, deprecated, isIn } = (now ?? before) as SpecItem;
    const change = !now
      ? "removed"
      : !before
        ? "added"
        : isDeepStrictEqual(now.rules, before.rules)
          ? undefined
          : "changed";
    // Unless they changed, leave out deprecated fields and frames. Our overlay lists every frame type of the AI SDK,
    // and most never occur.
    if (!apis.includes(api) || ((kind === "frame" || deprecated) && !change)) return [];
    const exchange = now && bestFirst.find((it) => it.api === api && isIn(it));
    const seen = exchange ? (isRealAnswer(exchange) ? "answer" : "free") : "nothing";
    return [{ operation, kind, name, seen, exchange: exchange?.id, change }];
  });
}
