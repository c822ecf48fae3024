// A world is a seeded description of all that surrounds a server on one night. docs/performance.md lists its parts.

import { deriveSeed } from "../../lib/generate/seed.ts";
import { editAnswer } from "../../lib/mock/edits/answers.ts";
import { editFrames } from "../../lib/mock/edits/frames.ts";
import { errorReply, rateLimited } from "../../lib/mock/render/errors.ts";
import { DONE_FRAME, textReply } from "../../lib/mock/render/reply.ts";
import { ACCOUNTS } from "../../lib/mock/route/accounts.ts";
import { isValidBody } from "../../lib/mock/route/validate.ts";
import { slipping } from "../../lib/mock/scenarios/mishaps.ts";

const [SECOND, MINUTE] = [1000, 60_000];
/** Mishaps fall within about the time that a run takes. */
const NIGHT_MS = 6 * MINUTE;
/** An outage this long outlasts any run. */
const WHOLE_NIGHT_MS = 30 * MINUTE;
/** What TCP sends in one round trip once a connection has been idle. */
const WINDOW_BYTES = 14_600;

/** Seeded dice. Each name gives its own throw, so that changing one part of a world leaves the rest as it was. */
export function diceOf(seed) {
  const roll = (name) => (deriveSeed(seed, name) >>> 0) / 2 ** 32;
  return {
    between: (name, least, most) => Math.round(least + roll(name) * (most - least)),
    /** Each doubling is as likely as the next, so most throws are small and a few are huge. */
    longTailed: (name, least, most) => Math.round(least * (most / least) ** roll(name)),
    chance: (name, share) => roll(name) < share,
  };
}

export function worldOf(seed) {
  const { between, chance, longTailed } = diceOf(seed);
  /** On this share of nights, one to three spells of up to `longest` milliseconds. */
  const spells = (name, share, longest) =>
    Array.from({ length: chance(name, share) ? between(`${name} count`, 1, 3) : 0 }, (_, at) => {
      const from = between(`${name} ${at} from`, 0, NIGHT_MS);
      return { from, until: from + longTailed(`${name} ${at} length`, 500, longest) };
    });
  return {
    seed,
    roundTripMs: between("round trip", 20, 300),
    /** Requests a minute for each key, and how they are counted. */
    limit: {
      perMinute: between("limit", 20, 120),
      sliding: chance("sliding", 0.5),
      phaseMs: between("phase", 0, MINUTE),
    },
    answersAtOnce: chance("capped", 0.25) ? between("cap", 2, 6) : undefined,
    answerMs: [15 * SECOND, 60 * SECOND],
    lockLingerMs: chance("lingers", 0.3) ? longTailed("linger", 100, MINUTE) : 0,
    deltas: chance("long", 0.05) ? 1500 : 40,
    /** The bytes that get through in a round trip. With few, an answer goes on arriving long after it is over. */
    windowBytes: chance("crawls", 0.1) ? longTailed("window", 200, WINDOW_BYTES) : WINDOW_BYTES,
    /** One in this many answers has each kind of slip. */
    slipsOneIn: chance("slips", 0.75) ? longTailed("slip rate", 3, 100) : Number.POSITIVE_INFINITY,
    /** The share of requests that are held up for seconds on their own, on the way in or on the way out. */
    heldShare: chance("holds", 0.3) ? between("held", 1, 10) / 1000 : 0,
    serverStalls: spells("server stalls", 0.3, MINUTE),
    suiteStalls: spells("suite stalls", 0.3, MINUTE),
    resets: spells("resets", 0.15, WHOLE_NIGHT_MS),
    gatewayErrors: spells("gateway", 0.15, WHOLE_NIGHT_MS),
    providerErrors: spells("provider", 0.15, WHOLE_NIGHT_MS),
  };
}

/** The world of a run that begins now: the mock's edits, the network, and the clock as the suite feels it. */
export function enter(world, clock) {
  const start = clock.now();
  const spellAt = (spells, time) =>
    spells.find(({ from, until }) => time - start >= from && time - start < until);
  const after = (spells, time) => {
    const spell = spellAt(spells, time);
    return spell ? after(spells, start + spell.until) : time;
  };
  const isIn = (spells, time) => spellAt(spells, time) !== undefined;
  return {
    edits: [...modelEdits(world), ...serverEdits(world, isIn)],
    network: networkOf(world, after, isIn),
    suiteClock: {
      ...clock,
      after: (ms, act) => clock.after(after(world.suiteStalls, clock.now() + ms) - clock.now(), act),
    },
  };
}

function networkOf(world, after, isIn) {
  const { between, chance } = diceOf(world.seed);
  let count = 0;
  return {
    connect(sentAt) {
      const name = `request ${count++}`;
      const oneWay = (way) =>
        Math.round((world.roundTripMs / 2) * (1 + between(`${name} ${way}`, 0, 60) / 100));
      const heldFor = (way) =>
        chance(`${name} held ${way}`, world.heldShare) ? between(`${name} hold`, SECOND, 45 * SECOND) : 0;
      const [inward, outward, heldIn, heldOut] = [oneWay("in"), oneWay("out"), heldFor("in"), heldFor("out")];
      const holdFrom =
        sentAt +
        (heldOut ? between(`${name} hold from`, 0, 15 * SECOND) * Number(chance(`${name} late`, 0.5)) : 0);
      // Sockets that are ready together when the suite wakes are read in any order.
      const wakingMs = between(`${name} waking`, 0, 30);
      let window = { at: 0, bytes: 0 };
      return {
        arrivesAt: (now) => after(world.serverStalls, now + inward + heldIn),
        readAt(now, bytes) {
          const released = now >= holdFrom ? Math.max(now, holdFrom + heldOut) : now;
          const sent = after(world.serverStalls, released);
          if (sent > window.at) window = { at: sent, bytes: 0 };
          else if (window.bytes >= world.windowBytes)
            window = { at: window.at + world.roundTripMs, bytes: 0 };
          window.bytes += bytes;
          const arrived = window.at + outward;
          return isIn(world.suiteStalls, arrived) ? after(world.suiteStalls, arrived) + wakingMs : arrived;
        },
        isDown: (now) => isIn(world.resets, now),
      };
    },
  };
}

/** Answers of 15 to 60 s, with the first text after 2 to 15 s, in many small deltas. */
function modelEdits({ seed, answerMs: range, deltas, slipsOneIn, lockLingerMs }) {
  const { between } = diceOf(seed);
  const more = Array.from(
    { length: deltas > 100 ? 100 : 0 },
    (_, at) => ` Point ${at} rests on study ${at * 7}.`,
  );
  return [
    {
      settings(settings, { index }) {
        const answerMs = between(`answer ${index}`, ...range);
        const firstTextMs = between(`first text ${index}`, 2 * SECOND, Math.min(15 * SECOND, answerMs * 0.8));
        return { ...settings, answerMs, firstTextMs, lockLingerMs, deltas };
      },
    },
    editAnswer(({ text }) => ({ text: text && text + more.join("") })),
    slipping(slipsOneIn),
  ];
}

function serverEdits(world, isIn) {
  const { perMinute, sliding } = world.limit;
  const admitted = new Map();
  let answersEnd = [];
  function secondsToWait({ role, time }) {
    const from = sliding ? time - MINUTE : time - ((time + world.limit.phaseMs) % MINUTE);
    const recent = (admitted.get(role) ?? []).filter((at) => at >= from);
    admitted.set(role, recent.length < perMinute ? [...recent, time] : recent);
    return recent.length < perMinute
      ? 0
      : Math.floor(((sliding ? recent[0] : from) + MINUTE - time) / SECOND) + 1;
  }
  const needsModel = (call, { turns }) =>
    call.route === "chat" &&
    call.role &&
    isValidBody[call.api](call.body) &&
    call.rawBody.length < 100_000 &&
    (!call.followUp ||
      (turns[0]?.partner === ACCOUNTS[call.role].partner && turns.every(({ running }) => !running)));
  return [
    {
      // A provider that is down says so at once.
      settings: (settings, { time }) =>
        isIn(world.providerErrors, time) ? { ...settings, answerMs: SECOND, firstTextMs: SECOND } : settings,
      intercept(_, call, history) {
        if (isIn(world.gatewayErrors, call.time)) return textReply(502, "<h1>Bad gateway</h1>", "text/html");
        const seconds = call.role && call.role !== "rateLimited" && secondsToWait(call);
        if (seconds) return rateLimited(seconds, perMinute);
        if (!needsModel(call, history)) return undefined;
        answersEnd = answersEnd.filter((end) => end > call.time);
        if (answersEnd.length >= world.answersAtOnce) return rateLimited(5, perMinute);
        return undefined;
      },
      admitted: (_, call) =>
        call.lane === "json" && call.rawBody.length < 100_000 && isIn(world.providerErrors, call.time)
          ? errorReply("internal_error", call)
          : undefined,
      reply(reply, { route, time }) {
        if (route === "chat" && reply.durationMs) answersEnd.push(time + reply.durationMs);
        return reply;
      },
    },
    editFrames((frames, { route, api, time, answer }) =>
      route === "chat" && !answer.refusal && isIn(world.providerErrors, time)
        ? [
            ...frames.slice(0, 2),
            { type: "error", errorText: "Overloaded." },
            api === "v3" ? DONE_FRAME : frames.at(-1),
          ]
        : frames,
    ),
  ];
}
