// The proxy's way to its target. It uses Node's own client, since undici breaks off at a 100 Continue that it did not
// ask for, which RFC 9110 (section 15.2) tells a client to accept.

import http, { type ClientRequest } from "node:http";
import https from "node:https";
import { HttpsProxyAgent } from "https-proxy-agent";
import { type Address, networkProxyFor } from "../../wire/connection/network.ts";

/** The most bytes of headers in a request or a response. Node's own limit of 16 KiB is less than some gateways send. */
export const MOST_HEADER_BYTES = 256 * 1024;
/** An idle connection is closed before most servers would close it, so that no request is sent into a closing one. */
const IDLE_MS = 4000;

export type HeaderList = [name: string, value: string][];

export interface Upstream {
  origin: string;
  /** To set on every request. */
  headers: HeaderList;
  open(method: string, path: string, headers: HeaderList): ClientRequest;
}

export function upstreamOf(address: Address, headers: Record<string, string> = {}): Upstream {
  const { origin, protocol, host, pathname } = new URL(address.baseUrl);
  const client = protocol === "https:" ? https : http;
  const proxy = networkProxyFor(address);
  const agent = proxy ? new HttpsProxyAgent(proxy) : new client.Agent({ keepAlive: true, timeout: IDLE_MS });
  // A `--header` that sets Host also names the server in the TLS handshake, as it does in a run.
  const servername = /^[^:[]*[a-z][^:]*/i.exec(headers.host ?? "")?.[0];
  return {
    origin,
    headers: Object.entries({ host, ...headers }),
    open(method, path, list) {
      const request = client.request(origin, {
        ...address.certificate,
        servername,
        agent,
        method,
        path: pathname.replace(/\/$/, "") + path,
        headers: list.flat(),
        maxHeaderSize: MOST_HEADER_BYTES,
      });
      request.maxHeadersCount = 0;
      // Left alone, the agent would pass off a network proxy's refusal as the target's response.
      return request.on("proxyConnect", ({ statusCode }) => {
        if (statusCode !== 200) request.destroy(new Error(`Proxy response (${statusCode})`));
      });
    },
  };
}
