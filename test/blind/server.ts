// A loopback server for Vera's v2 and v3 chat APIs, written from the public documents alone.
import { once } from "node:events";
import { createServer } from "node:http";
import { realClock } from "../../lib/system/clock.ts";
import { admit } from "./auth.ts";
import { readJson, sendJson } from "./http.ts";
import { REGRESSIONS } from "./regressions.ts";
import { postV2, resumeV2 } from "./v2.ts";
import { postV3, reconnectV3 } from "./v3.ts";
import { fail } from "./v3-errors.ts";

export { KEYS, LIMITS, REFUSED_QUESTION } from "./config.ts";

const ROUTES = [
  { method: "POST", path: /^\/api\/chat\/v3$/, version: "v3", handle: postV3 },
  { method: "GET", path: /^\/api\/chat\/v3\/threads\/([^/]+)\/stream$/, version: "v3", handle: reconnectV3 },
  { method: "POST", path: /^\/api\/chat\/v2$/, version: "v2", handle: postV2 },
  { method: "GET", path: /^\/api\/chat\/v2\/stream\/([^/]+)$/, version: "v2", handle: resumeV2 },
];

async function dispatch(app, req, res) {
  const [path] = req.url.split("?");
  const route = ROUTES.find((candidate) => candidate.path.test(path));
  if (!route) return sendJson(res, 404, { error: "Not found" });
  if (req.method !== route.method) {
    return sendJson(res, 405, { error: "Method not allowed" }, { allow: route.method });
  }
  try {
    const input = await readJson(req);
    const account = admit(app, req, res, route.version, input.body);
    if (account) await route.handle(app, res, account, path.match(route.path)[1] ?? input);
  } catch {
    if (res.headersSent) res.destroy();
    else if (route.version === "v3") fail(app.bug, res, "internal_error");
    else sendJson(res, 500, { error: "Internal server error", message: "An unexpected error occurred" });
  }
}

// A request listener. With no regression it is correct. With a name from REGRESSIONS it has that one bug.
export function listener(regression, clock = realClock) {
  if (regression && !REGRESSIONS.some(({ name }) => name === regression)) {
    throw new Error(`Unknown regression: ${regression}`);
  }
  const bug = (name) => name === regression;
  const app = { bug, clock, windows: new Map(), threads: new Map(), answers: new Map(), notes: new Map() };
  return (req, res) => dispatch(app, req, res);
}

// The same on a loopback socket.
export async function serve(regression) {
  const server = createServer(listener(regression));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () =>
    new Promise((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}
