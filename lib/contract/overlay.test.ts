import { expect, test } from "vitest";
import { actionsOf } from "./overlay.ts";

function applyOverlay(document, overlay, file) {
  for (const action of actionsOf(overlay, file)) action.apply(document);
}

function applied(document, ...actions) {
  applyOverlay(document, { overlay: "1.1.0", actions }, "mine.yaml");
  return document;
}

test.for([
  ["$.a[2,0]", ["b", "d"]],
  ["$.a[0,0]", ["b", "c", "d"]],
  ["$.a[-1,1]", ["a", "c"]],
  ["$.a[::-2]", ["a", "c"]],
  ["$.a[?@ == 'd', ?@ == 'a']", ["b", "c"]],
])("removing %s leaves %j", ([target, left]) => {
  expect(applied({ a: [..."abcd"] }, { target, remove: true }).a).toEqual(left);
});

test("items are removed from nested lists at once", () => {
  expect(applied({ a: [1, [2, 1], 1, [1, 3]] }, { target: "$..[?@ == 1]", remove: true })).toEqual({
    a: [[2], [3]],
  });
});

test.for(["it's", 'a "b"', "back\\slash", "\\'", "tab\t\u0001", "/api/chat.v3", "200"])(
  "the quoted key %j is found",
  (key) => {
    for (const target of [`$[${JSON.stringify(key)}]`, "$.*"]) {
      expect(applied({ [key]: {} }, { target, update: { a: 1 } })).toEqual({ [key]: { a: 1 } });
      expect(applied({ [key]: {} }, { target, remove: true })).toEqual({});
    }
  },
);

test("a copy merges into objects, joins lists and replaces plain values, and shares nothing", () => {
  const document = { from: { list: [1], text: "new" }, object: { kept: true }, list: [0], text: "old" };
  const copies = [
    ["$.object", "$.from"],
    ["$.list", "$.from.list"],
    ["$.text", "$.from.text"],
  ];
  applied(document, ...copies.map(([target, copy]) => ({ target, copy })), {
    target: "$.from.list",
    update: 2,
  });
  expect(document).toMatchObject({
    object: { kept: true, list: [1], text: "new" },
    list: [0, 1],
    text: "new",
  });
});

test.for([
  [[{ target: "$.a", copy: "$.*" }], /must match exactly one/],
  [[{ target: "$.a", copy: "$.c" }], /must match exactly one/],
  [[{ target: "$.a", copy: "$.b", update: {} }], /needs one of/],
  [[{ target: "$.a", update: 1 }], /a number does not fit/],
  [[{ target: "$.a", $ref: "#/components/actions/x" }], /Overlay 1.2/],
  [[{ target: "$.paths./api", remove: true }], /not JSONPath/],
  [
    Array(40)
      .fill({ target: "$.b", copy: "$" })
      .map((it, at) => (at ? it : { ...it, copy: undefined, update: "x".repeat(1e5) })),
    /added characters/,
  ],
])("a wrong action is refused by name: %#", ([actions, message]) => {
  expect(() => applied({ a: {}, b: [] }, ...actions)).toThrow(message);
});

test("Overlay 1.1 concatenates lists and refuses a mismatch of types, where 1.0 adds what is lacking and replaces", () => {
  const under = (overlay, update) => {
    const document = { a: { list: [1], text: "x" } };
    applyOverlay(document, { overlay, actions: [{ target: "$.a", update }] }, "mine.yaml");
    return document.a;
  };
  expect(["1.0.0", "1.1.0"].map((version) => under(version, { list: [1, 2] }).list)).toEqual([
    [1, 2],
    [1, 1, 2],
  ]);
  expect(under("1.0.0", { text: {} }).text).toEqual({});
  expect(() => under("1.1.0", { text: {} })).toThrow(/an object does not fit \/text, which is a string/);
});
