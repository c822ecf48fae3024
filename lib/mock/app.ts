import { setTimeout } from "node:timers/promises";
import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { type Context, Hono } from "hono";
import { parseJson } from "../model/json.ts";
import { APIS, type Api } from "../model/terms.ts";
import type { Call, Route } from "./call.ts";
import type { StoredTurn } from "./content/answer.ts";
import { deliver } from "./deliver.ts";
import type { Edit } from "./edits/edit.ts";
import { errorReply } from "./render/errors.ts";
import { roleOf } from "./route/accounts.ts";
import { readFields } from "./route/fields.ts";
import { respond } from "./route/respond.ts";
import type { Settings } from "./route/settings.ts";
import { Store } from "./route/store.ts";

type Env = { Bindings: HttpBindings };

export const MAX_CALLS = 1000;

/** The mock's routes. Each request is appended to `calls`; `closing` ends every timer. */
export function createApp(
  settings: Settings,
  edits: readonly Edit[],
  calls: Call[],
  closing: AbortSignal,
): Hono<Env> {
  const store = new Store();
  /** For each turn, the closing of the connection that asked. */
  const hangUps = new WeakMap<StoredTurn, Promise<void>>();
  let count = 0;

  async function handle(context: Context<Env>, route: Route): Promise<Response> {
    const rawBody = await context.req.text();
    const call = readCall(context, route, rawBody, count++);
    const { wire, turn, lingerMs } = respond(call, { settings, edits, store, calls });
    if (calls.push(call) > MAX_CALLS) calls.shift();

    const { outgoing } = context.env;
    if (turn && route === "chat") {
      outgoing.once("close", () => Object.assign(turn, { dropped: true }));
      hangUps.set(turn, new Promise((resolve) => outgoing.once("close", resolve)));
    }
    await deliver(wire, outgoing, closing);
    // A replay can outrun the connection that asked, and must not free the thread under it.
    if (turn && route === "resume") await hangUps.get(turn);
    if (turn?.running && lingerMs > 0) await setTimeout(lingerMs, undefined, { signal: closing });
    // No request is read between the last write and this line, so whoever saw the end finds the thread free.
    if (turn) turn.running = false;
    return RESPONSE_ALREADY_SENT;
  }

  return new Hono<Env>()
    .post("/api/chat/v3", (context) => handle(context, "chat"))
    .post("/api/chat/v2", (context) => handle(context, "chat"))
    .get("/api/chat/v3/threads/:id/stream", (context) => handle(context, "resume"))
    .get("/api/chat/v2/stream/:id", (context) => handle(context, "resume"))
    .all("*", (context) => handle(context, "other"))
    .onError((error, context) => {
      if (closing.aborted || context.env.incoming.errored) return RESPONSE_ALREADY_SENT;
      // Most likely a bug in an edit, which must not pass for a 500 that was meant.
      console.error(error);
      const { json } = errorReply("internal_error", { api: apiAt(context.req.path), body: undefined });
      return Response.json(json, { status: 500 });
    });
}

function readCall({ req }: Context<Env>, route: Route, rawBody: string, index: number): Call {
  const api = apiAt(req.path);
  const body = parseJson(rawBody);
  const key = req.header("x-api-key");
  const { lane, threadId } = readFields(api, body);
  return {
    index,
    time: performance.now(),
    method: req.method,
    path: req.path,
    api,
    route,
    lane,
    headers: req.header(),
    key,
    role: roleOf(key),
    rawBody,
    body,
    followUp: threadId !== undefined,
    resumeId: req.param("id"),
  };
}

function apiAt(path: string): Api | undefined {
  return APIS.find((api) => `${path}/`.startsWith(`/api/chat/${api}/`));
}
