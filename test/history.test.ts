import { expect, test } from "vitest";
import { editPrompt } from "../lib/mock/edits/answers.ts";
import { dropFrames, insertBefore } from "../lib/mock/edits/frames.ts";
import { failWith } from "../lib/mock/edits/requests.ts";
import { when } from "../lib/mock/edits/when.ts";
import { MOCK_KEYS } from "../lib/mock/route/accounts.ts";
import { resultOf } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";
import { DAY_MS, night, nights } from "./simulation/night.ts";

// What only several nights can show.

const CALM = {
  slipsOneIn: Number.POSITIVE_INFINITY,
  providerErrors: [],
  resets: [],
  gatewayErrors: [],
  heldShare: 0,
};
const SAVED = "v3.threads.saved";

async function over(count, edit, options, read) {
  const seen = [];
  for await (const it of nights(1, count, { edit }, { world: CALM, ...options })) seen.push(read(it));
  return seen;
}

const aged = (edit) => when(({ time }, { turns }) => time - turns.at(-1)?.startedAt > DAY_MS / 2, edit);
const savedStatuses = (count, edit) =>
  over(count, edit, { only: [SAVED, "v3.threads.id"] }, ({ report }) => resultOf(report, SAVED).status);

test("a thread grows by one turn a night until it is full, and then a new one begins", async () => {
  expect(await savedStatuses(6, {})).toEqual(["skip", "pass", "pass", "pass", "skip", "pass"]);
});

test.for([
  ["loses", failWith("thread_not_found")],
  ["garbles", editPrompt(({ history }) => ({ history: history.map((it) => it.toLowerCase()) }))],
])("a deploy that %s saved threads warns", async ([, edit]) => {
  expect(await savedStatuses(3, aged(edit))).toEqual(["skip", "warn", "warn"]);
});

test.for([
  ["another key", { keys: { main: MOCK_KEYS.otherPartner } }],
  ["another target", { baseUrl: "https://production.example" }],
])("no thread is carried over to %s", async ([, other], context) => {
  const only = [SAVED, "v3.threads.id"];
  const previous = scratch(context).write(
    "report.json",
    JSON.stringify((await night(1, {}, { only })).report),
  );
  expect(resultOf((await night(2, {}, { only, previous, ...other })).report, SAVED).status).toBe("skip");
});

const oneStreamInEight = (edit) => {
  let count = 0;
  const chosen = new WeakMap();
  return when(
    { api: "v2", route: "chat", lane: "streamed", refused: false },
    when((call) => (chosen.get(call) ?? chosen.set(call, ++count).get(call)) % 8 === 3, edit),
  );
};

test("an error frame in one stream of eight warns at first, and fails once it has come on five nights", async () => {
  const id = "v2.http.no-server-error";
  const edit = oneStreamInEight(insertBefore("finish", { type: "error", errorText: "No." }));
  const statuses = await over(10, edit, { only: [id] }, ({ report }) => resultOf(report, id).status);
  expect(statuses.filter((it) => it !== "pass").slice(0, 5)).toEqual([
    "warn",
    "warn",
    "warn",
    "warn",
    "fail",
  ]);
});

test("spare answers go to the lane that an earlier night left in doubt, and else to the one seen least", async () => {
  const spare = ({ calls }) =>
    calls.filter(
      ({ api, answer, body }) => api === "v2" && answer && !answer.refusal && body && body.stream !== false,
    ).length;
  const options = { only: ["v2.stream.finish-last", "v2.answer.utf8"], apis: ["v2"] };
  const [doubting, calm] = [
    await over(
      2,
      when(({ body, answer }) => body?.stream === true && !answer?.refusal, dropFrames("finish")),
      options,
      spare,
    ),
    await over(2, {}, options, ({ report }) => report.usage.answers),
  ];
  expect([doubting[1] - doubting[0], calm[1] - calm[0]]).toEqual([3, 1]);
});
