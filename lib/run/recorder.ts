import type { Contract } from "../contract/contract.ts";
import { API } from "../model/api/apis.ts";
import type { Credentials } from "../model/api/terms.ts";
import type { Exchange } from "../model/runs/exchange.ts";
import { packageName, packageVersion } from "../system/package.ts";
import type { Address } from "../wire/connection/network.ts";
import { MASK, Secrets } from "../wire/masking/secrets.ts";
import type { Watcher } from "../wire/reading.ts";
import { operationOf } from "../wire/route.ts";
import { type Channel, send } from "../wire/send.ts";
import type { ApiProbe, Outgoing } from "./probe.ts";

export const WRONG_KEY = "not-a-real-key-0000000000000000";

/** Words that checks read, but that the spec does not contain. Like the spec's own words, they are never masked. */
const WIRE_WORDS = /^(unauthorized|gzip|utf-8|charset|done|cite|index|data|isfinal|complete|referencemap)$/;

export interface Target extends Address {
  credentials: Credentials;
  headers: Record<string, string>;
  /** A gateway adds the key. */
  keyless?: boolean;
}

/** Turns a probe's request into bytes, and what comes back into an exchange with no secret left in it. */
export type Recorder = (
  probe: ApiProbe,
  outgoing: Outgoing,
  watcher: Watcher,
  retryOf: number | undefined,
) => Promise<Exchange>;

export function recorderOf(target: Target, { words }: Contract, channel: Channel, runId: string): Recorder {
  const { refusedQuestion: _, ...given } = target.credentials;
  const { main } = given;
  const near = { longer: main && `${main}x`, shorter: main?.slice(0, -1), recased: main && recased(main) };
  const keys = { ...given, ...near, none: undefined, empty: "", wrong: WRONG_KEY };
  const secrets = new Secrets(
    [given, near, target.headers].flatMap((it) => Object.values(it).filter((value) => value !== undefined)),
    (word) => words.has(word.toLowerCase()) || WIRE_WORDS.test(word.toLowerCase()),
  );
  const mask = (text: string | undefined): string | undefined => text && secrets.text(text);
  const maskHeaders = (headers: Record<string, string>, hidden: string[]): Record<string, string> =>
    Object.fromEntries(
      Object.entries(headers).map(([name, value]) => [
        secrets.text(name),
        hidden.includes(name) ? MASK : secrets.text(value),
      ]),
    );
  let lastId = 0;

  return async ({ id: probe, api }, outgoing, watcher, retryOf) => {
    const { purpose, label, key = "main", noSuchThread, mistake, twin, tool, walk, step, recalls } = outgoing;
    const { method = "POST", path = API[api].path, text: body = JSON.stringify(outgoing.body) } = outgoing;
    const headers = {
      "user-agent": `${packageName}/${packageVersion} (run ${runId})`,
      ...(method === "POST" && { "content-type": "application/json" }),
      ...target.headers,
      ...outgoing.headers,
      ...(keys[key] !== undefined && { "x-api-key": keys[key] }),
    };
    const request = { method, url: target.baseUrl + path, headers, body };
    const [id, sentAt] = [++lastId, channel.now()];
    const { response, ending } = await send(channel, api, request, watcher);

    const hidden = [...Object.keys(target.headers), ...(key === "empty" ? [] : ["x-api-key"])];
    return {
      id,
      api,
      operation: outgoing.operation ?? operationOf(request),
      probe,
      place: outgoing.place,
      intent: {
        purpose,
        label,
        key,
        noSuchThread,
        mistake,
        twin: mask(twin),
        shrunk: outgoing.shrunk,
        tool,
        walk,
        step,
        recalls,
      },
      request: {
        method,
        url: target.baseUrl + mask(path),
        headers: maskHeaders(headers, hidden),
        // Masked as the response is, so that an echo still equals what was sent.
        body: mask(body),
      },
      sentAt,
      response: response && {
        ...response,
        headers: maskHeaders(response.headers, ["set-cookie"]),
        body: secrets.bytes(response.body),
      },
      ending: { ...ending, detail: mask(ending.detail) },
      retryOf,
    };
  };
}

/** Each letter in its other case. A key with no letters would stay itself, so it gains one. */
function recased(key: string): string {
  const other = key.replace(/[a-z]/gi, (letter) =>
    letter < "a" ? letter.toLowerCase() : letter.toUpperCase(),
  );
  return other === key ? `${key}x` : other;
}
