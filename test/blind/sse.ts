// Writes a run to one reader as Server-Sent Events.
export const frame = (event) => `data: ${JSON.stringify(event)}\n\n`;

export function streamRun(res, run, { headers, encode = frame, trailer = "" }) {
  res.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache", ...headers });
  let sent = 0;
  const flush = () => {
    while (sent < run.released) res.write(encode(run.events[sent++]));
    if (run.done) res.end(trailer);
  };
  run.changes.on("change", flush);
  res.on("close", () => run.changes.off("change", flush));
  flush();
}
