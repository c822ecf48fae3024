import { TransportError } from "../../lib/wire/transport.ts";

/** A millisecond each way, and nothing goes wrong. */
export const QUIET_NETWORK = {
  connect: () => ({ arrivesAt: (now) => now + 1, readAt: (now) => now + 1, isDown: () => false }),
};

/**
 * Carries requests to a mock's endpoint, and its bytes back, on a simulated clock. For each request, `network.connect`
 * says when what is sent `arrivesAt` the server, when what the server writes is `readAt`, and whether the link `isDown`.
 */
export function simulatedTransport(endpoint, clock, network = QUIET_NETWORK) {
  const at = (time, act) => clock.after(Math.max(0, time - clock.now()), act);

  async function open({ method, url, headers, body = "" }, signal) {
    const link = network.connect(clock.now());
    const inbox = new Inbox();
    const closed = withResolvers();
    let [head, held, lastDue] = [undefined, [], 0];
    /** What is written arrives in order, and what is due together is read together. */
    function send(item) {
      const isCut = link.isDown(clock.now());
      lastDue = Math.max(lastDue, link.readAt(clock.now(), item.length ?? 0));
      const items = isCut ? [new TransportError("cut", "other side closed")] : [head ?? [], item].flat();
      head = undefined;
      inbox.add(lastDue, items, at);
    }
    const outlet = {
      closed: closed.promise,
      open({ status, headers, gzip }) {
        const joined = {};
        for (const [name, value] of [...headers, ...(gzip ? [["content-encoding", "gzip"]] : [])])
          joined[name.toLowerCase()] = [joined[name.toLowerCase()] ?? [], value.trim()].flat().join(", ");
        head = { status, headers: joined };
        held = gzip === "buffered" ? [] : undefined;
      },
      write: (bytes) => (held ? held.push(bytes) : send(bytes)),
      async end() {
        if (held) send(Buffer.concat(held));
        send("end");
        closed.resolve();
      },
      reset() {
        head = undefined;
        send(new TransportError("cut", "read ECONNRESET"));
        closed.resolve();
      },
    };
    const arrival = link.arrivesAt(clock.now());
    at(arrival, () => {
      if (link.isDown(clock.now())) outlet.reset();
      else
        endpoint.handle(
          { method, path: new URL(url).pathname, query: new URL(url).search, headers, rawBody: body },
          outlet,
        );
    });
    signal.addEventListener("abort", () => {
      inbox.fail(new TransportError("hung-up", "aborted"));
      at(Math.max(arrival, link.arrivesAt(clock.now())), closed.resolve);
    });

    async function* pieces() {
      for (let item = await inbox.next(); item !== "end"; item = await inbox.next())
        if (item.length > 0) yield item;
    }
    return { ...(await inbox.next()), body: pieces() };
  }

  return { open, close: async () => {} };
}

function withResolvers() {
  const resolvers = {};
  return Object.assign(resolvers, {
    promise: new Promise((resolve) => Object.assign(resolvers, { resolve })),
  });
}

/** The most that Node reads from a socket at once. */
const READ_BYTES = 65_536;

/** One response on its way: its head, its bytes, and "end" or an error. */
class Inbox {
  #arrived = [];
  #coming;
  #wake = () => {};

  add(due, items, at) {
    if (this.#coming?.due !== due) {
      const batch = { due, items: [] };
      this.#coming = batch;
      at(due, () => {
        if (this.#coming === batch) this.#coming = undefined;
        this.#arrived.push(...batch.items);
        this.#wake();
      });
    }
    const batch = this.#coming.items;
    for (const item of items) {
      const joins = [batch.at(-1), item].every(Buffer.isBuffer) && batch.at(-1).length < READ_BYTES;
      batch.push(joins ? Buffer.concat([batch.pop(), item]) : item);
    }
  }

  fail(error) {
    this.#arrived = [error];
    this.#wake();
  }

  async next() {
    while (this.#arrived.length === 0)
      await new Promise((resolve) => {
        this.#wake = resolve;
      });
    const item = this.#arrived.shift();
    if (item instanceof Error) throw item;
    return item;
  }
}
