import { TargetError } from "../basics/setup-error.ts";
import { API } from "../model/api/apis.ts";
import type { Api } from "../model/api/terms.ts";
import { describeEnding, mediaType } from "../model/runs/exchange.ts";
import { emptyRoom } from "../wire/room.ts";
import { send } from "../wire/send.ts";
import { socketTransport, type Transport } from "../wire/transport.ts";
import type { Control } from "./control.ts";
import type { Target } from "./recorder.ts";
import { tryUntil } from "./retry.ts";

/** The time limit for one try, so that one which hangs leaves time for others. */
const LONGEST_TRY_MS = 10_000;

/**
 * Waits until one of the APIs answers for itself. An empty body with no key costs nothing, and is not recorded.
 * A gateway answers 404 until a deploy has its route, so that is no answer. Returns whether a lax server accepted the
 * body, which then counts against the cap.
 */
export async function waitForTarget(
  target: Target,
  apis: Api[],
  {
    wait,
    onNotice,
    transport: given,
  }: { wait?: number; transport?: Transport; onNotice?(line: string): void },
  control: Control,
): Promise<boolean> {
  if (!wait || control.signal.aborted) return false;
  let isAccepted = false;
  const { signal, clock } = control;
  const transport = given ?? socketTransport(target);
  const headers = { "content-type": "application/json", ...target.headers };
  const timeoutMs = Math.min(LONGEST_TRY_MS, wait * 1000);
  const channel = { transport, clock, timeoutMs, signal, now: () => control.now(), room: emptyRoom() };
  /** What keeps the target from counting as up, if anything does. */
  const attempt = async (tries: number): Promise<string | undefined> => {
    if (tries === 2) onNotice?.(`Waiting up to ${wait} s for ${target.baseUrl}.`);
    const api = apis[(tries - 1) % apis.length] as Api;
    const request = { method: "POST", url: target.baseUrl + API[api].path, headers, body: "{}" };
    const { response, ending } = await send(channel, api, request, { onHead: () => true });
    if (!response) return ending.kind === "limit" ? "it does not answer" : describeEnding(ending);
    isAccepted = response.status < 300 && mediaType(response.headers) !== "text/html";
    return response.status < 500 && response.status !== 404 ? undefined : `it answers ${response.status}`;
  };
  // Only an interruption ends the wait early, and the run that follows reports that.
  const state = await tryUntil(control, wait * 1000, attempt, (it) => !it).catch(() => undefined);
  await transport.close();
  if (state && !signal.aborted)
    throw new TargetError(
      "network",
      `${target.baseUrl} was not up within the --wait of ${wait} s: ${state}.`,
    );
  if (isAccepted)
    onNotice?.(
      "The target accepted the empty body of --wait. That may cost an answer, which the report does not count.",
    );
  return isAccepted;
}
