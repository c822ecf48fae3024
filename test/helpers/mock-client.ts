import { onTestFinished, vi } from "vitest";
import { MOCK_KEYS } from "../../lib/mock/route/accounts.ts";
import { serveMock } from "../../lib/mock/server.ts";
import { realClock } from "../../lib/system/clock.ts";

export const METADATA = {
  source: "test",
  thread_id: "t",
  message_id: "m",
  user_id: "u",
  timestamp: "2026-01-01T00:00:00Z",
};
export const UNKNOWN_ID = "0b9f6c1e-52d7-4c43-8a55-6f1d2e7b9c30";
export const ALL_TOOLS = ["drug", "medcalc", "patientHandout", "priorAuth"];

/** Requests to a server. A string body is sent as it stands, an object gets the required fields, a null key is none. */
export function clientOf(url, mainKey = MOCK_KEYS.main) {
  const headers = (key) => (key === null ? {} : { "x-api-key": key });
  const post =
    (api, required) =>
    (body = {}, key = mainKey) =>
      fetch(`${url}/api/chat/${api}`, {
        method: "POST",
        headers: { "content-type": "application/json", ...headers(key) },
        body: typeof body === "string" ? body : JSON.stringify({ ...required, ...body }),
      });
  return {
    v3: post("v3", { question: "What is known?" }),
    v2: post("v2", { question: "What is known?", metadata: METADATA }),
    resumeV3: (id, key = mainKey) =>
      fetch(`${url}/api/chat/v3/threads/${id}/stream`, { headers: headers(key) }),
    resumeV2: (id, key = mainKey) => fetch(`${url}/api/chat/v2/stream/${id}`, { headers: headers(key) }),
  };
}

/** A mock for this test, with instant answers unless told otherwise. */
export async function start(options = {}) {
  const mock = await serveMock({ answerMs: 0, ...options });
  onTestFinished(mock.close);
  return { ...mock, ...clientOf(mock.url) };
}

/** Holds the mock's time still until the test ends, so that no quota or throttle runs out between two requests. */
export function stopTime() {
  const now = vi.spyOn(realClock, "now").mockReturnValue(Date.UTC(2027, 0, 5));
  onTestFinished(() => now.mockRestore());
}

export const edited = (...edits) => start({ edits });

export async function framesOf(pending) {
  const blocks = (await (await pending).text()).split("\n\n").slice(0, -1);
  return blocks
    .map((block) => block.slice("data: ".length))
    .map((data) => (data === "[DONE]" ? { type: data } : JSON.parse(data)));
}

export const typesOf = async (pending) => (await framesOf(pending)).map((frame) => frame.type);
export const jsonOf = async (pending) => (await pending).json();
export const textOf = (frames) =>
  frames.flatMap((frame) => (frame.type === "text-delta" ? frame.delta : [])).join("");
export const threadOf = (response) => response.headers.get("x-thread-id");

/** The status, and the error's code if it has one: `404 thread_not_found`. */
export async function outcomeOf(pending) {
  const response = await pending;
  const body = response.headers.get("content-type")?.includes("json") ? await response.json() : {};
  return [response.status, body.error?.code ?? body.code].filter(Boolean).join(" ");
}
