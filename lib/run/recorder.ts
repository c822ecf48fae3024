import type { Contract } from "../contract/contract.ts";
import { API } from "../model/api/apis.ts";
import type { Api, Credentials } from "../model/api/terms.ts";
import type { Exchange, KeyChoice, RecordedRequest } from "../model/runs/exchange.ts";
import { packageName, packageVersion } from "../system/package.ts";
import type { Address } from "../wire/connection/network.ts";
import { MASK, Secrets } from "../wire/masking/secrets.ts";
import type { Watcher } from "../wire/reading.ts";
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
export class Recorder {
  readonly exchanges: Exchange[] = [];
  readonly #target: Target;
  readonly #channel: Channel;
  readonly #userAgent: string;
  readonly #secrets: Secrets;
  readonly #onExchange: ((exchange: Exchange) => void) | undefined;
  #lastId = 0;

  constructor(
    target: Target,
    { words }: Contract,
    channel: Channel,
    runId: string,
    onExchange?: (exchange: Exchange) => void,
  ) {
    this.#onExchange = onExchange;
    this.#target = target;
    this.#channel = channel;
    this.#userAgent = `${packageName}/${packageVersion} (run ${runId})`;
    const { refusedQuestion: _, ...keys } = target.credentials;
    const nearKeys = (["longer", "shorter", "recased"] as const).flatMap((it) => this.#key(it) ?? []);
    this.#secrets = new Secrets(
      [...Object.values(keys), ...nearKeys, ...Object.values(target.headers)],
      (word) => words.has(word.toLowerCase()) || WIRE_WORDS.test(word.toLowerCase()),
    );
  }

  async record(
    { id: probe, api }: ApiProbe,
    outgoing: Outgoing,
    watcher: Watcher,
    retryOf: number | undefined,
  ): Promise<Exchange> {
    const { purpose, label, key = "main", noSuchThread, mistake, twin, tool, walk, step, recalls } = outgoing;

    const request = this.#request(api, outgoing, key);
    const [id, sentAt] = [++this.#lastId, this.#channel.now()];
    const { response, ending } = await send(this.#channel, api, request, watcher);

    const mask = (text: string | undefined): string | undefined => text && this.#secrets.text(text);
    const hidden = [...Object.keys(this.#target.headers), ...(key === "empty" ? [] : ["x-api-key"])];
    const exchange: Exchange = {
      id,
      api,
      probe,
      intent: { purpose, label, key, noSuchThread, mistake, twin: mask(twin), tool, walk, step, recalls },
      request: {
        method: request.method,
        url: this.#target.baseUrl + mask(request.url.slice(this.#target.baseUrl.length)),
        headers: this.#maskHeaders(request.headers, hidden),
        // Masked as the response is, so that an echo still equals what was sent.
        body: mask(request.body),
      },
      sentAt,
      response: response && {
        ...response,
        headers: this.#maskHeaders(response.headers, ["set-cookie"]),
        body: this.#secrets.bytes(response.body),
      },
      ending: { ...ending, detail: mask(ending.detail) },
      retryOf,
    };
    this.#onExchange?.(exchange);
    this.exchanges.push(exchange);
    return exchange;
  }

  #request(api: Api, outgoing: Outgoing, choice: KeyChoice): RecordedRequest {
    const { method = "POST", path = API[api].path, text = JSON.stringify(outgoing.body) } = outgoing;
    const key = this.#key(choice);
    const headers = {
      "user-agent": this.#userAgent,
      ...(method === "POST" && { "content-type": "application/json" }),
      ...this.#target.headers,
      ...outgoing.headers,
      ...(key !== undefined && { "x-api-key": key }),
    };
    return { method, url: this.#target.baseUrl + path, headers, body: text };
  }

  #key(choice: KeyChoice): string | undefined {
    const { credentials } = this.#target;
    const made = { none: undefined, empty: "", wrong: WRONG_KEY };
    const { main } = credentials;
    const near = { longer: main && `${main}x`, shorter: main?.slice(0, -1), recased: main && recased(main) };
    return { ...credentials, ...made, ...near }[choice];
  }

  #maskHeaders(headers: Record<string, string>, hidden: string[]): Record<string, string> {
    const masked = Object.entries(headers).map(([name, value]) => [
      this.#secrets.text(name),
      hidden.includes(name) ? MASK : this.#secrets.text(value),
    ]);
    return Object.fromEntries(masked);
  }
}

/** Each letter in its other case. A key with no letters would stay itself, so it gains one. */
function recased(key: string): string {
  const other = key.replace(/[a-z]/gi, (letter) =>
    letter < "a" ? letter.toLowerCase() : letter.toUpperCase(),
  );
  return other === key ? `${key}x` : other;
}
