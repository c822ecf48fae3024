// What the tests and the manual make of the overlay's table of frame order.
import fc from "fast-check";
import { matches } from "../../lib/basics/glob.ts";
import { valid } from "../../lib/generate/valid.ts";

const framesOf = (grammar) => Object.values(grammar).flatMap(({ frame }) => frame ?? []);
const partsOf = (grammar) => Object.values(grammar).flatMap(({ parts }) => parts ?? []);
const isClosing = ({ place, ends }) => place === "last" || ends;

/** The required frames that come before the parts, and those that come after them. */
function outline(grammar) {
  const types = (keep) => framesOf(grammar).flatMap((frame) => (keep(frame) ? frame.type : []));
  return { before: types((frame) => !isClosing(frame)), after: types(isClosing) };
}

/** The table as a picture, for the manual. */
export function diagram(api, grammar) {
  const { before, after } = outline(grammar);
  const oneOf = (types) => (types.length > 1 ? `(${types.join(" | ")})` : types[0]);
  const parts = partsOf(grammar).map(({ open, inside, close }) =>
    [oneOf(open), `${oneOf(inside)}*`, close ?? []].flat().join(" → "),
  );
  return [
    `${api}  ${before.join(" → ")}`,
    ...parts.map((it) => `    │ ${it}`),
    `    ${after.join(" → ")}`,
  ].join("\n");
}

/** Lists of frames that the table allows, with fields drawn from each frame's schema. `others` may come anywhere inside. */
export function streamsFrom({ order, frames }, others) {
  const frame = (type, fields = {}) => {
    const { required = [], properties = {} } = frames.get(type) ?? frames.get("data-*") ?? {};
    const field = (name) =>
      properties[name]?.type ? valid(properties[name]) : fc.constant(name in properties ? {} : "x");
    return fc
      .record(Object.fromEntries(required.map((name) => [name, field(name)])))
      .map((drawn) => ({ type, ...drawn, ...fields }));
  };
  const any = (types, fields) => fc.oneof(...types.map((type) => frame(type, fields)));
  const part = ({ key, open, inside, close }, id) => {
    const own = { [key]: id };
    const end = close ? [frame(close, own)] : [];
    return fc
      .tuple(any(open, own), fc.array(any(inside, own), { maxLength: 3 }), ...end)
      .map((it) => it.flat());
  };
  const someParts = fc
    .array(fc.constantFrom(...partsOf(order)), { maxLength: 3 })
    .chain((chosen) =>
      fc.tuple(...chosen.map((it, at) => part(it, `part-${at}`)), fc.array(any(others), { maxLength: 2 })),
    );
  const step = fc
    .tuple(someParts, fc.array(fc.nat(), { minLength: 20, maxLength: 20 }))
    .map(([lists, picks]) => interleaved(lists, picks));
  const between = [...new Set(partsOf(order).flatMap(({ within }) => within ?? []))].map((type) =>
    frame(type),
  );
  const { before, after } = outline(order);
  return fc
    .tuple(
      ...before.map((type) => frame(type)),
      fc.array(fc.tuple(step, ...between), { minLength: 1, maxLength: 2 }),
      ...after.map((type) => frame(type)),
    )
    .map((it) => it.flat(3));
}

function interleaved(lists, picks) {
  const left = lists.filter((list) => list.length > 0).map((list) => [...list]);
  const merged = [];
  while (left.length > 0) {
    const at = picks[merged.length] % left.length;
    merged.push(left[at].shift());
    if (left[at].length === 0) left.splice(at, 1);
  }
  return merged;
}

/** Whether the table allows these frames. It reads the table as regular expressions, and shares nothing with the machine. */
export function allows(grammar, frames) {
  const spelt = (letterOf) => frames.map(letterOf).join("");
  const hasFrame = ({ type: own, place, except = [], once, ends = [] }) => {
    const letter = ({ type }) =>
      type === own ? "F" : ends.includes(type) ? "e" : matches(type, except) ? "" : "x";
    const after = `[${once ? "" : "F"}${place === "last" ? "" : "x"}]*`;
    return new RegExp(`^${place === "first" ? "" : "[xe]*"}F${after}$`).test(spelt(letter));
  };
  const hasPart = ({ key, open, inside, close, within }) =>
    frames.every((some) => {
      const letter = ({ type, [key]: id }) => {
        if (type === within) return "|";
        if (id !== some[key]) return "";
        return open.includes(type) ? "(" : inside.includes(type) ? "." : type === close ? ")" : "";
      };
      return (close ? /^(\(\.*\)|\|)*$/ : /^(\([(.]*)?$/).test(spelt(letter));
    });
  return framesOf(grammar).every(hasFrame) && partsOf(grammar).every(hasPart);
}
