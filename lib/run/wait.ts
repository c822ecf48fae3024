import { API } from "../model/apis.ts";
import { describeEnding } from "../model/exchange.ts";
import { TargetError } from "../model/setup-error.ts";
import type { Api } from "../model/terms.ts";
import { emptyRoom } from "../wire/room.ts";
import { send } from "../wire/send.ts";
import { socketTransport, type Transport } from "../wire/transport.ts";
import type { Control } from "./control.ts";
import type { Target } from "./recorder.ts";

const PAUSE_MS = 1000;
/** A try that hangs must leave time for others. */
const LONGEST_TRY_MS = 10_000;

/**
 * Waits until one of the APIs answers for itself. An empty body with no key costs nothing, and is not recorded.
 * A gateway answers 404 until a deploy has its route, so that is no answer.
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
): Promise<void> {
  if (!wait) return;
  const { signal } = control;
  const end = control.now() + wait * 1000;
  const transport = given ?? socketTransport(target);
  const headers = { "content-type": "application/json", ...target.headers };
  try {
    for (let tries = 0; !signal.aborted; tries++) {
      const api = apis[tries % apis.length] as Api;
      const timeoutMs = Math.max(PAUSE_MS, Math.min(LONGEST_TRY_MS, end - control.now()));
      const channel = {
        transport,
        clock: control.clock,
        timeoutMs,
        signal,
        now: () => control.now(),
        room: emptyRoom(),
      };
      const request = { method: "POST", url: target.baseUrl + API[api].path, headers, body: "{}" };
      const { response, ending } = await send(channel, api, request, { onHead: () => true });
      if (signal.aborted || (response && response.status < 500 && response.status !== 404)) return;
      const state = response
        ? `it answers ${response.status}`
        : ending.kind === "limit"
          ? "it does not answer"
          : describeEnding(ending);
      if (control.now() >= end)
        throw new TargetError(
          "network",
          `${target.baseUrl} was not up within the --wait of ${wait} s: ${state}.`,
        );
      if (tries === 0) onNotice?.(`Waiting up to ${wait} s for ${target.baseUrl}.`);
      // The run that follows reports an interruption.
      await control.sleep(PAUSE_MS).catch(() => {});
    }
  } finally {
    await transport.close();
  }
}
