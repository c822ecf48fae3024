import { expect, test } from "vitest";
import { editPrompt } from "../lib/mock/edits/answers.ts";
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
  expect(await savedStatuses(9, {})).toEqual(["skip", ...Array(6).fill("pass"), "skip", "pass"]);
});

test.for([
  ["loses", failWith("thread_not_found")],
  ["garbles", editPrompt(({ history }) => ({ history: history.map((it) => it.toLowerCase()) }))],
])("a deploy that %s saved threads warns", async ([, edit]) => {
  expect(await savedStatuses(3, aged(edit))).toEqual(["skip", "warn", "warn"]);
});

test("with the same seed every night, a thread that is forgotten still warns", async () => {
  const forgets = aged(editPrompt(() => ({ history: [] })));
  const options = { only: [SAVED, "v3.threads.id"], seed: 1 };
  const statuses = (edit) => over(4, edit, options, ({ report }) => resultOf(report, SAVED).status);
  expect(await statuses(forgets)).toEqual(["skip", "warn", "warn", "warn"]);
  expect(await statuses({})).toEqual(["skip", "pass", "pass", "pass"]);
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
