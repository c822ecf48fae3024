import { once } from "node:events";
import { createServer } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";

/** Listens on loopback until the test ends, and returns the port. */
export async function listen({ onTestFinished }, server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

/** An idle connection stays open, or a busy machine could close one just as it is reused. */
export const serve = async (context, handler) =>
  `http://127.0.0.1:${await listen(context, createServer({ keepAliveTimeout: 0 }, handler))}`;

/**
 * A loopback URL that nothing listens on. A connection that stays open keeps its port from being given to another
 * test, and a server that asks for it by number can still have it.
 */
export async function closedUrl() {
  const server = createTcpServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  connect(port, "127.0.0.1").unref();
  const [held] = await once(server, "connection");
  held.unref();
  server.close();
  return `http://127.0.0.1:${port}`;
}
