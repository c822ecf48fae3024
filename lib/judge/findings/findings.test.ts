import { expect, test } from "vitest";
import { judged, madeUp, madeUpCheck } from "../../../test/helpers/made-up.ts";

const JSON_LANE = { stream: false };
const [HANDOUT, FOLLOW_UP] = [{ tools: ["patientHandout"] }, { thread_id: "t" }];
const SSE = { "content-type": "text/event-stream" };

/** A turn of a conversation. It breaches the check if it is `bad`. */
const turn = (bad, sent = {}, rest = {}) =>
  madeUp({ status: 200, sent, bad, intent: { label: JSON.stringify(sent), walk: "w" }, ...rest });
const findingsIn = (exchanges, test = ({ bad }) => (bad ? "it is bad" : undefined)) =>
  judged([madeUpCheck("v3.a", test)], exchanges)[0].findings;

const ALL = [{}, HANDOUT, FOLLOW_UP, { ...HANDOUT, ...FOLLOW_UP }].flatMap((it) => [
  it,
  { ...it, ...JSON_LANE },
]);

test.for([
  [() => true, "8 of 8 responses", {}],
  [
    ({ tools }) => tools,
    "4 of 4 responses with patientHandout, and none of the other 4",
    { tools: ["patientHandout"] },
  ],
  [
    (it) => it.thread_id && it.stream === false,
    "2 of 2 responses in JSON mode on a follow-up, and none of the other 6",
    { lanes: ["json"], turn: "follow-up" },
  ],
])("a finding says what sets it apart, and no more: %#", ([fails, pattern, conditions]) => {
  const [finding, ...others] = findingsIn(ALL.map((sent) => turn(fails(sent), sent)));
  expect([finding.pattern, finding.conditions, finding.intermittent, others]).toEqual([
    pattern,
    conditions,
    undefined,
    [],
  ]);
});

test("failures that share nothing are intermittent, and one alone proves no pattern", () => {
  for (const bad of [[0, 7], [3]])
    expect(findingsIn(ALL.map((sent, at) => turn(bad.includes(at), sent)))).toMatchObject([
      { pattern: `${bad.length} of 8 responses`, intermittent: true },
    ]);
});

test("a failure of every turn but a refusal names no tool, so it takes in one that was not seen", () => {
  const turns = [[], ["drug"], ["medcalc"]].map((tools) => turn(true, { tools }));
  const [{ pattern, conditions }] = findingsIn([...turns, madeUp({ status: 422 })]);
  expect([pattern, conditions.tools]).toEqual([expect.stringMatching(/^3 of 3 .* not refused/), undefined]);
});

test("an answer that was dropped halfway does not count as free of a fault", () => {
  const dropped = turn(false, {}, { text: "half", ending: { kind: "hung-up", at: 2 } });
  const turns = [[], ["drug"]].map((tools) => turn(true, { tools }));
  expect(findingsIn([...turns, dropped, turn(false, JSON_LANE)])[0].conditions).toEqual({
    lanes: ["streamed"],
  });
});

test("each mistake is a finding of its own, which lists every exchange that it counts", () => {
  const outcomes = {
    a: { mistake: "missing", message: "it is missing" },
    b: { mistake: "twice", message: "it is there twice" },
  };
  const findings = findingsIn(
    [..."aaabbbbccc"].map((bad) => turn(bad)),
    ({ bad }) => outcomes[bad],
  );
  expect(findings.map(({ id, count, breaches }) => [id, count, breaches.length])).toEqual([
    ["v3.a:missing", 3, 3],
    ["v3.a:twice", 4, 4],
  ]);
});

/** One after another, unless `sentAt` is given. */
function streams(bodies) {
  return bodies.map(([bad, text, ms, sentAt], at) => {
    const start = sentAt ?? at * 100_000;
    const ending = { kind: "complete", at: start + ms };
    return turn(bad, {}, { headers: SSE, text, sentAt: start, ending });
  });
}
const delta = (length) => `data: {"type":"text-delta","id":"a","delta":"${"x".repeat(length)}"}\n\n`;
const whole = (length = 1) => `${delta(length)}data: [DONE]\n\n`;

test.for([
  [
    "a write time-out",
    [
      [true, delta(1), 30_010],
      [true, delta(2), 30_200],
      [false, whole(), 24_000],
      [false, whole(), 9000],
    ],
    "2 of 2 responses that were cut after about 30.0 s, and none of the other 2",
  ],
  [
    "a 4 kB line buffer",
    [
      [true, whole(4100), 9],
      [true, whole(9000), 9],
      [false, whole(3900), 9],
      [false, whole(), 9],
    ],
    "2 of 2 responses with a frame of 4147 bytes or more, and none of the other 2",
  ],
  [
    "state that requests share",
    [
      [true, whole(), 9, 0],
      [true, whole(), 9, 5],
      [false, whole(), 9],
      [false, whole(), 9],
    ],
    "2 of 2 responses that overlapped another answer, and none of the other 2",
  ],
])("a finding points at %s", ([, bodies, pattern]) => {
  expect(findingsIn(streams(bodies))[0].pattern).toBe(pattern);
});

test("an overlap is not named where the requests alone explain a finding", () => {
  const turns = [0, 0, 0, 100, 200, 300].map((sentAt, at) =>
    turn(at < 2, at < 2 ? JSON_LANE : {}, { sentAt, ending: { kind: "complete", at: sentAt + 9 } }),
  );
  expect(findingsIn(turns)[0].pattern).toBe("2 of 2 responses in JSON mode, and none of the other 4");
});
