import { describe, expect, test } from "vitest";
import { outcomeOf, start, stopTime, UNKNOWN_ID } from "../../test/helpers/mock-client.ts";
import { SetupError } from "../basics/setup-error.ts";
import { realClock } from "../system/clock.ts";
import { Endpoint, MAX_CALLS } from "./endpoint.ts";
import { MOCK_KEYS } from "./route/accounts.ts";
import { DEFAULT_SETTINGS } from "./route/settings.ts";
import { Store } from "./route/store.ts";
import { serveMock } from "./server.ts";

describe("serving", () => {
  test("a port in use is a set-up error", async () => {
    const { url } = await start();
    await expect(serveMock({ port: Number(new URL(url).port) })).rejects.toBeInstanceOf(SetupError);
  });

  test("closing ends a stream that has an hour to run", async () => {
    const mock = await start({ answerMs: 3_600_000 });
    const response = await mock.v3();
    await mock.close();
    await expect(response.text()).rejects.toThrow();
  });

  test("the global Response is left alone", async () => {
    const before = Response;
    await start();
    expect(Response).toBe(before);
  });

  test.each(["OPTIONS", "GET", "HEAD"])("%s on a chat route gets 404 and no CORS header", async (method) => {
    const { url, calls } = await start();
    const response = await fetch(`${url}/api/chat/v3`, {
      method,
      headers: { origin: "https://app.example" },
    });
    expect(response.status).toBe(404);
    expect([...response.headers.keys()].join()).not.toContain("access-control");
    expect(calls).toMatchObject([{ method, api: "v3", route: "other" }]);
  });
});

describe("the log of calls", () => {
  test("has each request and its reply", async () => {
    const mock = await start();
    const { answer, thread_id } = await (await mock.v3({ stream: false }, MOCK_KEYS.noTools)).json();
    await mock.resumeV3(UNKNOWN_ID, "wrong");
    expect(mock.calls).toMatchObject([
      {
        index: 0,
        route: "chat",
        lane: "json",
        role: "noTools",
        followUp: false,
        rawBody: expect.stringContaining('"stream":false'),
        body: { stream: false },
        answer: { text: answer },
        reply: { status: 200, headers: { "x-thread-id": thread_id } },
      },
      {
        index: 1,
        route: "resume",
        resumeId: UNKNOWN_ID,
        key: "wrong",
        role: undefined,
        reply: { status: 401 },
      },
    ]);
  });

  test("keeps only the latest", () => {
    const mock = new Endpoint(DEFAULT_SETTINGS, [], realClock);
    for (let sent = 0; sent <= MAX_CALLS; sent++)
      mock.take({ method: "GET", path: "/", headers: {}, rawBody: "" });
    expect([mock.calls.length, mock.calls[0].index]).toEqual([MAX_CALLS, 1]);
  });
});

describe("keys", () => {
  test("a wrong key is plain text; a missing one is JSON in v3 only", async () => {
    const { v2, v3 } = await start();
    const responses = [await v3({}, "wrong"), await v2({}, "wrong"), await v2({}, null), await v3({}, null)];
    expect(responses.map((response) => response.status)).toEqual([401, 401, 401, 401]);
    expect(await Promise.all(responses.map((response) => response.text()))).toEqual([
      "Unauthorized",
      "Unauthorized",
      "Unauthorized",
      '{"error":"unauthorized"}',
    ]);
  });

  test("each key has its entitlements", async () => {
    const { v2, v3 } = await start();
    expect(await outcomeOf(v3({}, MOCK_KEYS.noAccess))).toBe("403 access_not_enabled");
    expect(await outcomeOf(v2({}, MOCK_KEYS.noAccess))).toBe("200");
    expect(await outcomeOf(v3({ tools: ["drug"] }, MOCK_KEYS.noTools))).toBe("200");
    expect(await outcomeOf(v3({ tools: ["drug", "medcalc"] }, MOCK_KEYS.noTools))).toBe(
      "403 tool_not_enabled",
    );
    expect(await outcomeOf(v3({ tools: ["medcalc", "x"] }, MOCK_KEYS.noTools))).toBe("400 VALIDATION_ERROR");
  });

  test("only the low-quota key is limited, across both APIs", async () => {
    stopTime();
    const { v2, v3 } = await start();
    for (let sent = 0; sent < 5; sent++) expect(await outcomeOf(v3({}, MOCK_KEYS.rateLimited))).toBe("200");
    const response = await v2({}, MOCK_KEYS.rateLimited);
    expect(Object.fromEntries(response.headers)).toMatchObject({
      "retry-after": "10",
      "ratelimit-limit": "5",
      "ratelimit-remaining": "0",
    });
    expect(await outcomeOf(response)).toBe("429 rate_limited");
    expect(await outcomeOf(v3())).toBe("200");
  });

  test("a quota comes back when its window ends", () => {
    const store = new Store();
    const quota = { requests: 1, windowMs: 10_000 };
    expect([0, 1, 9_999, 10_000].map((now) => store.spend("key", quota, now))).toEqual([0, 10, 1, 0]);
  });
});
