import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { type Path, pointer } from "../../lib/basics/json.ts";
import type { MistakeKind } from "../../lib/model/checks/outcome.ts";
import { named, quoted } from "../../lib/model/checks/quote.ts";

export interface Difference {
  kind: "value" | "order" | "big-integer" | "spelling";
  mistake: MistakeKind;
  path: string;
  message: string;
  /** Of another order: the keys as they were sent and as they came, from the first that moved. */
  expected?: string;
  got?: string;
}

const MOST_KEYS = 5;

/** A member of JSON text, with its source: parsed values would hide rounding and reordering. */
export interface Source {
  node: Node;
  text: string;
}

export function metadataIn(text: string): Source | undefined {
  const root = parseTree(text);
  const node = root && findNodeAtLocation(root, ["metadata"]);
  return node && { node, text };
}

export function spelling({ node, text }: Source): string {
  return text.slice(node.offset, node.offset + node.length);
}

/** An object's members or a list's items, in order. */
function members({ node, text }: Source): Map<string, Source> {
  const entries = (node.children ?? []).map((child, at): [string, Source] => {
    const [key, value = child] = child.type === "property" ? (child.children ?? []) : [];
    return [key ? key.value : String(at), { node: value, text }];
  });
  return new Map(entries);
}

/** How many printable ASCII characters a JSON string escapes, though it need not. */
function escapesIn(text: string): number {
  return text.match(/\\(u....|.)/g)?.filter((it) => /^\\(\/|u00[2-7].)$/.test(it)).length ?? 0;
}

/** How an echo differs from what was sent. White space does not count, nor do escapes of characters outside ASCII. */
export function differences(sent: Source, echoed: Source, at: Path = ["metadata"]): Difference[] {
  const differs = (
    kind: Difference["kind"],
    what: string,
    mistake: MistakeKind = "wrong-value",
    path = at,
  ): Difference[] => [
    { kind, mistake, path: pointer(path), message: `the echoed field ${named(pointer(path))} ${what}` },
  ];
  const { type, value } = sent.node;
  if (type === "number" && /^-?\d+$/.test(spelling(sent)) && !Number.isSafeInteger(value)) {
    const same = spelling(sent) === spelling(echoed);
    return same
      ? []
      : differs(
          "big-integer",
          `was sent as ${quoted(spelling(sent))} and came back changed. JSON.parse rounds integers past 2^53, so echo the original text`,
        );
  }
  if (type !== echoed.node.type)
    return differs("value", `was sent as ${type} and came back as ${echoed.node.type}`, "wrong-type");
  if (value !== echoed.node.value) return differs("value", "came back changed");
  if (type === "number" && spelling(sent) !== spelling(echoed)) {
    return differs(
      "spelling",
      `was sent as ${quoted(spelling(sent))} and came back as ${quoted(spelling(echoed))}`,
    );
  }
  if (type === "string" && escapesIn(spelling(echoed)) > escapesIn(spelling(sent)))
    return differs(
      "spelling",
      "came back with an ASCII character escaped, as \\u003c is for <",
      "unexpected",
      ["metadata"],
    );

  const [ours, theirs] = [members(sent), members(echoed)];
  const found = [...ours].flatMap(([key, member]) => {
    const echo = theirs.get(key);
    return echo
      ? differences(member, echo, [...at, key])
      : differs("value", "was dropped", "missing", [...at, key]);
  });
  for (const key of theirs.keys())
    if (!ours.has(key)) found.push(...differs("value", "was added", "unexpected", [...at, key]));

  const reordered = (counts: (key: string) => boolean): Pick<Difference, "expected" | "got"> | undefined => {
    const [due = [], came = []] = [ours, theirs].map((it) =>
      [...it.keys()].filter((key) => ours.has(key) && theirs.has(key) && counts(key)),
    );
    const from = due.findIndex((key, index) => key !== came[index]);
    const listed = (keys: string[]): string =>
      keys
        .slice(from, from + MOST_KEYS)
        .map(quoted)
        .join(", ");
    return from < 0 ? undefined : { expected: `the order ${listed(due)}`, got: listed(came) };
  };
  // JavaScript itself moves integer-like keys to the front.
  const [byName, any] = [reordered((key) => !/^\d+$/.test(key)), reordered(() => true)];
  if (!any) return found;
  const moved = byName
    ? differs("order", "has its keys in another order", "out-of-order")
    : differs("spelling", "has an integer-like key moved", "out-of-order");
  return [...found, ...moved.map((it) => ({ ...it, ...(byName ?? any) }))];
}
