import { expect, test } from "vitest";
import { madeUpReport, madeUpResult } from "../../test/helpers/made-up-report.ts";
import { apisUsed, clientItem } from "./client-item.ts";

const proxied = (statuses, rest) =>
  madeUpReport(
    Object.entries(statuses).map(([id, status]) => madeUpResult(id, status)),
    { command: "proxy", ...rest },
  );

test.for([
  [
    "ticked",
    { "v3.client.valid-bodies": "pass", "v3.client.reconnect": "skip", "v3.stream.framing": "fail" },
  ],
  ["crossed", { "v3.client.valid-bodies": "pass", "v3.client.reconnect": "fail" }],
  ["open", { "v3.client.valid-bodies": "skip", "v3.stream.framing": "pass" }],
  ["ticked", { "v3.client.valid-bodies": "pass", "v2.client.valid-bodies": "fail" }],
  ["open", { "v2.client.valid-bodies": "pass" }],
])("a proxy's report leaves the item %s with %j", ([state, statuses]) => {
  expect(clientItem(proxied(statuses), ["v3"]).state).toBe(state);
});

test("the item says what the traffic did not show, and is open if a check was left out", () => {
  const statuses = { "v3.client.valid-bodies": "pass", "v3.client.reconnect": "skip" };
  const scope = { apis: ["v3"], only: [], skip: ["*.client.reconnect"] };
  expect(clientItem(proxied(statuses), ["v3"]).evidence).toContain(
    "Not shown by this traffic: v3.client.reconnect",
  );
  expect(clientItem(proxied(statuses, { scope }), ["v3"]).state).toBe("open");
});

test("only a client's own word shows that it does not use an API", () => {
  const tested = (why) => madeUpReport([madeUpResult("v3.client.a", "skip", { why })], { command: "client" });
  expect(apisUsed(["v3", "v2"], tested({ unseen: "api-unused", api: "v3" }))).toEqual(["v2"]);
  expect(apisUsed(["v3", "v2"], tested({ unseen: "left-out", by: "api" }))).toEqual(["v3", "v2"]);
});
