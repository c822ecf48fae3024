import { proxy } from "../../commands/proxy.ts";
import { MOCK_KEYS } from "../../lib/mock/route/accounts.ts";

// Traffic that the suite did not send: through the proxy, or as another program's HAR.

/** Runs the proxy while `use` does, and returns its report and what it told on the way. */
export async function throughProxy(options, use) {
  const [stop, news] = [new AbortController(), []];
  let onListening = () => {};
  const listening = new Promise((resolve) => {
    onListening = resolve;
  });
  const ended = proxy({ ...options, signal: stop.signal, onListening, onNews: (it) => news.push(it) });
  try {
    await use(await Promise.race([listening, ended]), news);
  } finally {
    stop.abort();
  }
  return { report: await ended, news };
}

export const post = (url, api, body, headers = {}) =>
  fetch(`${url}/api/chat/${api}`, {
    method: "POST",
    headers: { "x-api-key": MOCK_KEYS.main, "content-type": "application/json", ...headers },
    body: typeof body === "string" ? body : JSON.stringify(body),
  });

export const METADATA = {
  source: "s",
  thread_id: "t",
  message_id: "m",
  user_id: "u",
  timestamp: "2026-01-05T09:30:00Z",
};

const listed = (headers) => Object.entries(headers).map(([name, value]) => ({ name, value }));

/** A HAR's entry. `at` is in seconds. */
export function entry({
  at = 0,
  api = "v3",
  path = `/api/chat/${api}`,
  sent,
  key = MOCK_KEYS.main,
  status = 200,
  headers = {},
  text = "",
  requestHeaders,
}) {
  const body = typeof sent === "string" ? sent : JSON.stringify(sent);
  return {
    startedDateTime: new Date(1.8e12 + at * 1000).toISOString(),
    time: 20,
    timings: { wait: 10, receive: 10 },
    request: {
      method: body === undefined ? "GET" : "POST",
      url: `https://vera.example${path}`,
      headers: listed({ "X-Api-Key": key, "Content-Type": "application/json", ...requestHeaders }),
      postData: body && { mimeType: "application/json", text: body },
    },
    response: { status, headers: listed(headers), content: { size: Buffer.byteLength(text), text } },
  };
}

/** What the mock answers, as `entry` takes it. */
export async function overheard(url, api, sent, headers) {
  const response = await post(url, api, sent, headers);
  const text = await response.text().catch(() => "");
  return { api, sent, status: response.status, headers: Object.fromEntries(response.headers), text };
}

export const harOf = (entries) => JSON.stringify({ log: { version: "1.2", entries } });
