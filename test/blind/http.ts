// Reading requests and writing whole responses.
export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

// `body` is undefined when the text is not JSON.
export async function readJson(req) {
  const chunks = [];
  for await (const chunk of req) chunks.push(chunk);
  const text = Buffer.concat(chunks).toString("utf8");
  try {
    return { text, body: JSON.parse(text) };
  } catch {
    return { text, body: undefined };
  }
}

export function send(res, status, type, text, headers = {}) {
  res.writeHead(status, { "content-type": type, "content-length": Buffer.byteLength(text), ...headers });
  res.end(text);
}

export function sendJson(res, status, value, headers = {}) {
  send(res, status, "application/json", JSON.stringify(value), headers);
}
