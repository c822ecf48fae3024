// The layer in front of every route: keys and rate limits.
import { ACCOUNTS, WINDOW_MS } from "./config.ts";
import { send, sendJson } from "./http.ts";

function refuseKey({ bug }, res, version, key) {
  const missingAsJson = key === undefined && (version === "v3" || bug("v2-missing-key-as-json"));
  if (missingAsJson) return sendJson(res, 401, { error: "unauthorized" });
  if (key !== undefined && version === "v3" && bug("invalid-key-as-json")) {
    return sendJson(res, 401, { error: { code: "unauthorized", message: "Invalid API key" } });
  }
  send(res, 401, "text/plain; charset=utf-8", "Unauthorized");
}

function refuseRate({ bug, clock }, res, version, account, msLeft, body) {
  const seconds = Math.ceil(msLeft / 1000);
  const headers = {
    "retry-after": seconds,
    "ratelimit-limit": account.quota,
    "ratelimit-remaining": 0,
    "ratelimit-reset": seconds,
  };
  if (version === "v3" && bug("v3-429-without-retry-after")) delete headers["retry-after"];
  if (bug("rate-reset-as-epoch")) headers["ratelimit-reset"] = Math.ceil((clock.now() + msLeft) / 1000);
  const error = { code: "rate_limited", message: "Too many requests. Wait for Retry-After seconds." };
  const echo = version === "v2" && bug("v2-429-echoes-metadata") ? { metadata: body?.metadata ?? null } : {};
  sendJson(res, 429, { error, ...echo }, headers);
}

// Returns the caller's account, or answers the request and returns undefined.
export function admit(app, req, res, version, body) {
  const key = req.headers["x-api-key"];
  const account = ACCOUNTS.get(key);
  if (!account) return refuseKey(app, res, version, key);
  const now = app.clock.now();
  if (!(app.windows.get(key)?.endsAt > now)) app.windows.set(key, { endsAt: now + WINDOW_MS, used: 0 });
  const window = app.windows.get(key);
  if (++window.used > account.quota) return refuseRate(app, res, version, account, window.endsAt - now, body);
  return account;
}
