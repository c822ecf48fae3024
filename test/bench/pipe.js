// The yardstick for the proxy: a bare pipe through Node to the URL in its argument.
import { Agent, createServer, request } from "node:http";

const agent = new Agent({ keepAlive: true });
const server = createServer({ keepAliveTimeout: 75_000 }, (incoming, outgoing) => {
  const { url, method, headers } = incoming;
  const pass = (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
  incoming.pipe(request(process.argv[2] + url, { method, headers, agent }, pass));
});
server.listen(0, "127.0.0.1", () => console.log(`listening on http://127.0.0.1:${server.address().port},`));
