import { once } from "node:events";
import { createServer } from "node:http";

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

export const serve = async (context, handler) =>
  `http://127.0.0.1:${await listen(context, createServer(handler))}`;

/** A loopback URL that nothing listens on. */
export async function closedUrl() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `http://127.0.0.1:${port}`;
}
