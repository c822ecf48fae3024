// Lays out a JSON text around one place in it. Values keep their spelling, so a rounded number is shown as it came.

import type { Node } from "jsonc-parser";
import { shortened } from "../../basics/text.ts";
import type { ExcerptLine } from "../../model/reports/finding.ts";

/** How many siblings to show on each side of the fault, and of each object or list that holds it. */
const AROUND = 2;
const LONGEST = { neighbour: 60, marked: 300 };

/** A value, or the member that it lacks. */
export interface Focus {
  node: Node;
  lacks?: string;
}

/** An object's values or a list's items. */
function membersOf({ type, children = [] }: Node): Node[] {
  return type === "object" ? children.flatMap((member) => member.children?.[1] ?? []) : children;
}

function nameOf({ parent }: Node): string | undefined {
  return parent?.type === "property" ? parent.children?.[0]?.value : undefined;
}

function keyOf(node: Node): string {
  return `${JSON.stringify(nameOf(node))}: …`;
}

function containerOf({ parent }: Node): Node | undefined {
  return parent?.type === "property" ? parent.parent : parent;
}

/** The node that a pointer names. For a `required` field that is missing, it is the object that lacks it. */
export function focusOn(node: Node, [step, ...rest]: string[], required = false): Focus | undefined {
  if (step === undefined) return { node };
  const next = membersOf(node).findLast((member, at) => (nameOf(member) ?? String(at)) === step);
  if (next) return focusOn(next, rest, required);
  return required && rest.length === 0 && node.children ? { node, lacks: step } : undefined;
}

/** Without a focus, only the top level is laid out. */
export function outline(text: string, root: Node, focus: Focus | undefined): ExcerptLine[] {
  const way: Node[] = [];
  for (let node: Node | undefined = focus?.node ?? root; node; node = containerOf(node)) way.push(node);
  const spelling = ({ offset, length }: Node): string => text.slice(offset, offset + length);

  function linesOf(node: Node, before: string): ExcerptLine[] {
    const name =
      nameOf(node) === undefined ? "" : `${shortened(JSON.stringify(nameOf(node)), LONGEST.neighbour)}: `;
    const lacks = node === focus?.node ? focus.lacks : undefined;
    const marked = node === focus?.node && lacks === undefined;
    const longest = marked ? LONGEST.marked : LONGEST.neighbour;
    const [open, close] = node.type === "array" ? "[]" : "{}";
    if (marked || !node.children || !way.includes(node)) {
      const whole = !node.children || node.length <= longest;
      const keys = marked && node.type === "object" ? membersOf(node).map(keyOf).join(", ") : "…";
      const value = whole ? shortened(spelling(node), longest) : open + shortened(keys, longest) + close;
      return [{ before, text: name + value, marked }];
    }
    const inner = `${before}  `;
    const members = membersOf(node);
    const onWay = members.findIndex((member) => way.includes(member));
    const from = Math.max(0, onWay - AROUND);
    const to = Math.min(members.length, Math.max(onWay, AROUND) + AROUND + 1);
    const gap = (count: number): ExcerptLine[] =>
      count > 0 ? [{ before: inner, text: `… ${count} more` }] : [];
    return [
      { before, text: name + open },
      ...gap(from),
      ...members.slice(from, to).flatMap((member) => linesOf(member, inner)),
      ...gap(members.length - to),
      ...(lacks === undefined
        ? []
        : [{ before: inner, text: `(no ${JSON.stringify(lacks)} here)`, marked: true }]),
      { before, text: `${close}` },
    ];
  }
  return linesOf(root, "").map((line) => ({ ...line, marked: line.marked || undefined }));
}
