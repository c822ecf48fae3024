import { once } from "node:events";
import { type AddressInfo, isIPv6, type Server } from "node:net";
import { messageOf, SetupError } from "../basics/setup-error.ts";

export interface ListenOptions {
  /** A free one by default. */
  port?: number;
  /** Loopback by default. */
  host?: string;
}

/** Starts a server, and returns its URL. `what` names it in an error. */
export async function listen(server: Server, what: string, options: ListenOptions): Promise<string> {
  const { port = 0, host = "127.0.0.1" } = options;
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    const where = `${host}, port ${port} (${messageOf(error)})`;
    throw new SetupError(`Cannot serve ${what} on ${where}. Choose another port or host.`);
  });
  return `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
}
