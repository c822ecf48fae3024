import { expect, onTestFinished, test } from "vitest";
import { withSettings } from "../lib/mock/edits/requests.ts";
import { all, when } from "../lib/mock/edits/when.ts";
import { joinPieces, sendsStream, splitPieces } from "../lib/mock/edits/wire.ts";
import { THRESHOLDS } from "../lib/model/api/thresholds.ts";
import { FAULTS } from "../suites/faults.ts";
import { allBut, resultOf } from "./helpers/run.ts";
import { night } from "./simulation/night.ts";

const NEVER = Number.POSITIVE_INFINITY;
const [BUSY, FOLLOW_UP, LIVE] = ["v3.threads.busy", "v3.threads.follow-up", "v2.stream.live"];
const spell = (from, until) => [{ from, until }];
const instant = { edit: withSettings({ answerMs: 0 }) };
const bufferInPackets = {
  edit: when(
    sendsStream,
    all(
      joinPieces(),
      splitPieces(({ length }) => Array.from({ length: 12 }, (_, at) => Math.round((length * at) / 12))),
    ),
  ),
};

/** For each threshold, a night on which a check has one status with it, and another with the value that turns it off. */
const NEEDED = {
  lockGraceMs: { off: 0, check: FOLLOW_UP, world: { lockLingerMs: 3000 }, from: "pass", to: "warn" },
  longestLockMs: { off: 0, check: FOLLOW_UP, world: { lockLingerMs: 20_000 }, from: "warn", to: "fail" },
  controlMs: {
    off: NEVER,
    check: "v3.http.no-server-error",
    world: { providerErrors: [...spell(0, 50_000), ...spell(70_000, 900_000)] },
    from: "warn",
    to: "fail",
  },
  delaysInOverlap: {
    off: 0,
    check: BUSY,
    world: { deltas: 60, answerMs: [1, 1], windowBytes: 2000, roundTripMs: 300 },
    from: "warn",
    to: "fail",
  },
  unseenEndFactor: {
    off: 0,
    check: FOLLOW_UP,
    world: { resets: spell(75_000, 77_000) },
    from: "pass",
    to: "warn",
  },
  liveShare: {
    off: 0,
    check: BUSY,
    world: { roundTripMs: 200, serverStalls: spell(500, 70_000), suiteStalls: spell(60_000, 75_000) },
    from: "pass",
    to: "warn",
  },
  backlogDeltas: {
    off: NEVER,
    check: BUSY,
    world: { deltas: 1500, answerMs: [1, 1] },
    from: "inconclusive",
    to: "fail",
  },
  headStartShare: {
    off: 0,
    check: BUSY,
    behaviour: FAULTS.find(({ name }) => name === "v3-json-answer-takes-no-lock"),
    world: { heldShare: 0.2 },
    from: "fail",
    to: "warn",
  },
  recoveryMs: {
    off: 0,
    check: "v3.tools.delivers.drug",
    world: { providerErrors: spell(0, 29_000) },
    from: "pass",
    to: "inconclusive",
  },
  outageMs: {
    off: 0,
    check: "v3.stream.framing",
    world: { gatewayErrors: spell(0, 20_000) },
    from: "pass",
    to: "inconclusive",
  },
  togetherMs: { off: 0, check: LIVE, behaviour: bufferInPackets, from: "warn", to: "inconclusive" },
  lateMs: { off: 0, check: LIVE, behaviour: instant, from: "inconclusive", to: "warn" },
  spreadMs: {
    off: 0,
    check: LIVE,
    behaviour: { edit: withSettings({ answerMs: 80, firstTextMs: 0 }) },
    world: { roundTripMs: 20 },
    from: "inconclusive",
    to: "pass",
  },
};

// test/meter.test.ts has rejectionMs, which decides a count and no status. suites/shared/subjects/threads.test.ts has
// overlapShare, which matters only when two follow-ups of one night are both held up.
test.for(Object.keys(THRESHOLDS).filter((name) => !["rejectionMs", "overlapShare"].includes(name)))(
  "some night needs %s",
  async (name) => {
    const { off, check, behaviour, world, from, to } = NEEDED[name];
    const usual = THRESHOLDS[name];
    onTestFinished(() => void Object.assign(THRESHOLDS, { [name]: usual }));
    const status = async (seed, value) => {
      THRESHOLDS[name] = value;
      return resultOf((await night(seed, behaviour, { ...allBut(check), world })).report, check).status;
    };
    // Any change to a run moves its requests, so the night is looked for among the first seeds.
    let seed = 0;
    while (seed < 40 && !((await status(seed, off)) === to && (await status(seed, usual)) === from)) seed++;
    expect(seed, `no night went from ${from} to ${to}`).toBeLessThan(40);
  },
);
