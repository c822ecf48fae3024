import { PassThrough } from "node:stream";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { deliver } from "./deliver.ts";

const response = () => Object.assign(new PassThrough(), { writeHead() {} });
const play = (gzip, to) => {
  const pieces = ["one ", "two"].map((text) => ({ bytes: Buffer.from(text), delayMs: 0 }));
  return deliver({ status: 200, headers: [], pieces, gzip, ending: "end" }, to, new AbortController().signal);
};

// The thread is freed when the delivery is over, and must not be while its text is still to come.
test.for(["flushed", "buffered"])(
  "a delivery in %s gzip is over only once it is all written",
  async (gzip) => {
    const to = response();
    await play(gzip, to);
    expect([to.writableEnded, gunzipSync(to.read()).toString()]).toEqual([true, "one two"]);
  },
);

test("a compressed delivery ends though the client has gone", async () => {
  await expect(play("flushed", response().destroy())).resolves.toBeUndefined();
});
