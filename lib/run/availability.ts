import { TargetError } from "../basics/setup-error.ts";
import { type Api, KEY_VARIABLES } from "../model/api/terms.ts";
import { describeEnding, type Exchange, isSuccess, mediaType } from "../model/runs/exchange.ts";
import { CERTIFICATE_REMEDY, wantsCertificate } from "../wire/connection/certificate.ts";
import { hostReplyOf } from "../wire/hosts.ts";
import { LIMITS } from "../wire/limits.ts";
import { isBlock, troubleOf } from "../wire/trouble.ts";
import type { Control } from "./control.ts";
import { tryUntil } from "./retry.ts";

/** Ends a probe that can go no further. The reason is already among the run's blockers. */
export class Halt extends Error {}

/** Sends one of an API's plain requests: 0 is the usual one, and 1 a simpler one, if the API has it. */
type SendPlain = (which: number) => Promise<Exchange | undefined>;

/** Tracks whether the target can be used: at first contact, during an outage, and when to give up on an API. */
export class Availability {
  /** The APIs to which nothing more is sent. */
  readonly closed = new Set<Api>();
  /** The wait for each API that is down, which all its probes share. */
  readonly outages = new Map<Api, Promise<void>>();
  reached = false;
  readonly #control: Control;
  readonly #outageMs: number;
  readonly #tell: (event: string) => void;
  readonly #seen: Exchange[] = [];
  /** The APIs that fail their usual plain request even when they are up, and so get the simpler one. */
  readonly #plainer = new Set<Api>();
  readonly #hits = new Map<Api | "run", number>();
  #keyAccepted = false;

  constructor(control: Control, outageMs: number, tell: (event: string) => void) {
    [this.#control, this.#outageMs, this.#tell] = [control, outageMs, tell];
  }

  /**
   * Called with each exchange. Throws if the first ones show a setup problem, such as a refused key or a gateway's
   * login.
   */
  observe(exchange: Exchange): void {
    const { response, ending, intent, request } = exchange;
    this.#seen.push(exchange);
    if (ending.kind === "limit") this.#hit("run", `A request ended early: ${ending.detail}.`);
    this.reached ||= ending.kind !== "unreachable" && !isShutOut(exchange);
    if (!response || this.#keyAccepted) return;
    const host = hostReplyOf(exchange);
    if (host?.isLogin) throw new TargetError("network", describeFailure(exchange));
    if (host) return;
    if (wantsCertificate(response)) {
      const refusal = `A gateway in front of the API wants a client certificate (${response.status}).`;
      throw new TargetError("network", `${refusal} ${CERTIFICATE_REMEDY}.`);
    }
    if (intent.key !== "main" || exchange.operation !== "chat") return;
    // A 400 proves nothing: a server may validate before it looks at the key.
    this.#keyAccepted = isSuccess(exchange) || [403, 404].includes(response.status);
    if (response.status !== 401) return;
    if (
      response.headers["www-authenticate"]?.startsWith("Basic") ||
      mediaType(response.headers) === "text/html"
    )
      throw new TargetError(
        "network",
        "A gateway in front of the API wants a login (401). Pass it with --header.",
      );
    throw new TargetError(
      "key",
      "x-api-key" in request.headers
        ? `The target refused ${KEY_VARIABLES.main} (401). Check the key and its environment.`
        : "The target wants a key (401). With --keyless, a gateway must add a valid x-api-key.",
    );
  }

  /**
   * Sends a plain request, and says whether it failed too. If it did, this first waits until one succeeds, or gives up
   * on the API.
   */
  async wasDown(api: Api, sendPlain: SendPlain): Promise<boolean> {
    const plain = (): Promise<Exchange | undefined> => sendPlain(Number(this.#plainer.has(api)));
    if (!this.reached || !this.#isDown(await plain())) return false;
    if (!this.outages.has(api))
      this.outages.set(
        api,
        this.#outlast(api, plain, sendPlain).finally(() => this.outages.delete(api)),
      );
    await this.outages.get(api);
    return true;
  }

  /** Called with a request that never reached the API's own code, on any try. */
  neverGotThrough(exchange: Exchange): void {
    if (!this.reached) {
      const hint = isShutOut(exchange) ? ` It may want a client certificate. ${CERTIFICATE_REMEDY}.` : "";
      throw new TargetError("network", describeFailure(exchange) + hint);
    }
    this.#hit(exchange.api, describeFailure(exchange));
  }

  async #outlast(api: Api, plain: () => Promise<Exchange | undefined>, sendPlain: SendPlain): Promise<void> {
    const seconds = this.#outageMs / 1000;
    this.#tell(`${api} is down: waiting up to ${seconds} s`);
    const last = await tryUntil(this.#control, this.#outageMs, plain, (it) => !this.#isDown(it));
    if (!last || !this.#isDown(last)) return;
    const second = this.#plainer.has(api) || isBlock(last, this.#seen) ? undefined : await sendPlain(1);
    if (second && !this.#isDown(second)) this.#plainer.add(api);
    else
      this.#close(
        api,
        `${describeFailure(last)} Nothing got through to ${api} for ${seconds} s, so it was given up.`,
      );
  }

  #isDown(plain: Exchange | undefined): boolean {
    return (
      plain !== undefined && (!plain.response || troubleOf(plain) !== undefined || isBlock(plain, this.#seen))
    );
  }

  /**
   * Counts a request that got no usable response. After LIMITS.hits of them, gives up on its API, or on the whole run.
   */
  #hit(what: Api | "run", reason: string): void {
    this.#control.block(reason);
    const hits = (this.#hits.get(what) ?? 0) + 1;
    this.#hits.set(what, hits);
    if (hits < LIMITS.hits) return;
    if (what === "run") this.#control.stop(`Gave up after ${LIMITS.hits} such requests.`);
    else this.#close(what, `Gave up ${what} after ${LIMITS.hits} such requests.`);
  }

  #close(api: Api, reason: string): never {
    this.#control.block(reason);
    this.closed.add(api);
    throw new Halt();
  }
}

/** Some servers just close a connection that brings no certificate that they trust. */
function isShutOut({ request, response, ending }: Exchange): boolean {
  return !response && ending.kind === "cut" && request.url.startsWith("https:");
}

function describeFailure(exchange: Exchange): string {
  const { ending, response, request, api } = exchange;
  const host = hostReplyOf(exchange);
  if (host) return `${host.name} answered ${response?.status} in the API's place. ${host.remedy}`;
  if (ending.kind === "unreachable") return `Cannot reach ${new URL(request.url).origin}: ${ending.detail}.`;
  if (!response) return `On ${api}, ${describeEnding(ending)}.`;
  const { status, headers } = response;
  if (status >= 500)
    return `${status === 500 ? "The target" : "A gateway"} kept answering ${status} on ${api}.`;
  if (status === 401 && mediaType(headers) !== "text/html")
    return `The target began refusing ${KEY_VARIABLES.main} (401) during the run. Check whether it was revoked.`;
  return `A firewall or gateway answered ${status} in the API's place. Have it allow the suite's requests.`;
}
