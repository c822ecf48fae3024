// The server on simulated time, where a whole run costs about a second.
import { EventEmitter } from "node:events";
import { Readable } from "node:stream";
import { simulatedClock } from "../simulation/clock.ts";
import { simulatedTransport } from "../simulation/transport.ts";
import { listener } from "./server.ts";

// As much of Node's ServerResponse as the server uses.
function responseTo(method, outlet) {
  const res = Object.assign(new EventEmitter(), {
    headersSent: false,
    writeHead(status, headers) {
      res.headersSent = true;
      outlet.open({ status, headers: Object.entries(headers).map(([name, value]) => [name, String(value)]) });
    },
    write: (text) => outlet.write(Buffer.from(method === "HEAD" ? "" : text)),
    end(text = "") {
      res.write(text);
      outlet.end();
    },
    destroy: () => outlet.reset(),
  });
  outlet.closed.then(() => res.emit("close"));
  return res;
}

// The options that point a run at it.
export function simulated(regression) {
  const clock = simulatedClock();
  const listen = listener(regression, clock);
  function handle({ method, path, query, headers, rawBody }, outlet) {
    const req = Object.assign(Readable.from([Buffer.from(rawBody)]), { method, url: path + query, headers });
    listen(req, responseTo(method, outlet));
  }
  return { baseUrl: "http://127.0.0.1:1", clock, transport: simulatedTransport({ handle }, clock) };
}
