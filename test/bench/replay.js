// The benchmark's yardstick: sends a list of requests with undici, four at a time, and judges nothing.
import { readFileSync } from "node:fs";
import { request } from "undici";

const waiting = JSON.parse(readFileSync(process.argv[2], "utf8"));
const work = async () => {
  for (let next = waiting.shift(); next; next = waiting.shift())
    await (await request(next.url, next)).body.text();
};
await Promise.all([work(), work(), work(), work()]);
