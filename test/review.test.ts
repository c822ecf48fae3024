import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { renderReview, review } from "../commands/review.ts";
import { cli } from "./helpers/cli.ts";
import { scratch } from "./helpers/scratch.ts";

// These two are as version 0.2.0 wrote them, and must open in every later release.
const UNSIGNED = "test/released/v1/checklist.json";
const SIGNED = "test/released/v1/signed-checklist.html";
const NOW = "2027-01-15T12:00:00.000Z";
const [TEXT, PAGE] = [UNSIGNED, SIGNED].map((file) => readFileSync(file, "utf8"));

/** The sample with these fields, and with every item ticked but for those in `statuses`. */
function edited(fields, statuses = {}) {
  const sample = JSON.parse(TEXT);
  const items = sample.items.map((item) => ({ ...item, status: statuses[item.id] ?? "ticked" }));
  return JSON.stringify({ ...sample, status: "ready", items, ...fields });
}

test("a signed copy is ready, says who confirmed and what covers the client, and replaces its unsigned checklist", () => {
  expect(review([UNSIGNED], NOW)).toMatchObject({
    ready: false,
    partners: [{ status: "open", crossed: [], open: ["confirm.key-on-servers"], confirmed: [] }],
  });
  const both = review([SIGNED, UNSIGNED], NOW);
  expect(both).toMatchObject({
    ready: true,
    partners: [{ file: SIGNED, notes: [`It replaces ${UNSIGNED}.`] }],
  });
  const lines = renderReview(both).split("\n");
  expect(lines[1].split(/ {2,}/)).toEqual([
    ...["Clinique Émile", "ready", "v2", "10 days", "0", "0", "0"],
    ...["sends, recovers, reads (17 days old)", "The security reviewer"],
  ]);
  expect(lines.at(-1)).toContain("each partner's own word");
});

test.for([
  ["blocked", false, {}, { "v2.live": "crossed", "client.reads": "open" }],
  ["open", false, {}, { "client.reads": "open" }],
  ["ready", false, { rehearsal: true }, {}],
  ["ready", true, { status: "blocked" }, {}],
])(
  "the items make it %s, and all are ready is %s, with %j and %j",
  ([status, ready, ...changes], context) => {
    const file = scratch(context).write(
      "other.json",
      edited({ partner: "Birch", ...changes[0] }, changes[1]),
    );
    expect(review([SIGNED, file], NOW)).toMatchObject({ ready, partners: [{ status: "ready" }, { status }] });
  },
);

test("a partner's later run replaces an earlier one, but a rehearsal or another key does not", (context) => {
  const { write } = scratch(context);
  const later = { runId: "later", startedAt: "2027-01-09T00:00:00Z" };
  const statuses = (fields) =>
    review(
      [write("later.json", edited({ ...later, ...fields }, { key: "crossed" })), SIGNED],
      NOW,
    ).partners.map(({ status }) => status);
  expect(statuses({})).toEqual(["blocked"]);
  for (const other of [{ rehearsal: true }, { keyFingerprint: "0000" }, { partner: null }])
    expect(statuses(other)).toEqual(["blocked", "ready"]);
});

test("a later run for v2 does not hide a blocked one for v3, and the row names what blocks", (context) => {
  const earlier = { runId: "earlier", startedAt: "2027-01-04T00:00:00Z", apis: ["v3"] };
  const found = review([scratch(context).write("v3.json", edited(earlier, { key: "crossed" })), SIGNED], NOW);
  expect([found.ready, found.partners.map(({ status }) => status)]).toEqual([false, ["blocked", "ready"]]);
  expect(renderReview(found)).toContain(
    "Waits on the partner: Your key works from this network (key, crossed)",
  );
});

test("a later copy of 0.2.0 that only lacks a confirmation has withdrawn it", (context) => {
  const later = JSON.stringify({ ...JSON.parse(TEXT), savedAt: "2027-01-14T00:00:00Z" });
  expect(review([SIGNED, scratch(context).write("later.json", later)], NOW).partners).toMatchObject([
    { status: "open" },
  ]);
});

test("no item can be deleted from a file to make it ready", (context) => {
  const whole = JSON.parse(edited({}));
  for (const { id } of whole.items) {
    const less = JSON.stringify({ ...whole, items: whole.items.filter((it) => it.id !== id) });
    expect(review([scratch(context).write("less.json", less)], NOW).partners).toMatchObject([
      { status: "open", open: [id] },
    ]);
  }
});

test("a checklist lapses 30 days after its oldest evidence", () => {
  const open = (now) => review([SIGNED], now).partners[0].open;
  expect(["2027-01-29T11:00:00Z", "2027-01-29T11:01:00Z", "2028-11-07T00:00:00Z"].map(open)).toEqual([
    [],
    ["fresh"],
    ["fresh"],
  ]);
});

test("a byte order mark and Windows line ends change nothing, and a partner's name stays text", (context) => {
  const { write } = scratch(context);
  const resaved = write("resaved.html", `\uFEFF${PAGE.replaceAll("\n", "\r\n")}`);
  expect(review([resaved], NOW).partners).toEqual([{ ...review([SIGNED], NOW).partners[0], file: resaved }]);
  const printed = renderReview(review([write("odd.json", edited({ partner: "A\n\u001b[2JB" }))], NOW));
  expect(printed).toContain("A\\u{a}\\u{1b}[2JB  ready");
});

test.for([
  ["is cut short", TEXT.slice(0, 500)],
  ["holds no checklist data", PAGE.slice(0, PAGE.indexOf('"items":'))],
  ["newer than this suite", edited({ version: 2 })],
  ["/items", edited({ items: [] })],
  ["/items/0/status", edited({}, { key: "fine" })],
  ["/confirmed/date", PAGE.replace('"date":"2027-01-05"', '"date":"2027-02-31"')],
  ["not a valid checklist", "{}"],
  ["it is a report", readFileSync("test/released/v1/report.json")],
])("a file is refused, with the words %s", ([words, content], context) => {
  expect(() => review([scratch(context).write("sent", content)])).toThrow(words);
});

test("the command exits 0 only when all are ready, and prints JSON", async (context) => {
  const today = PAGE.replace(/"\d{4}-\d\d-\d\dT[\d:.]+Z"/g, JSON.stringify(new Date()));
  const ready = await cli(["review", "--json", scratch(context).write("today.html", today)]);
  expect([ready.status, JSON.parse(ready.stdout).partners[0].partner]).toEqual([0, "Clinique Émile"]);
  expect((await cli(["review", UNSIGNED])).status).toBe(1);
  expect((await cli(["review", SIGNED, "missing.json"])).status).toBe(2);
});
