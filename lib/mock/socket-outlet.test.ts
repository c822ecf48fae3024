import { PassThrough } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { socketOutlet } from "./socket-outlet.ts";

const response = () => Object.assign(new PassThrough(), { writeHead() {} });
const play = (gzip, to) => {
  const outlet = socketOutlet(to);
  outlet.open({ status: 200, headers: [], gzip });
  for (const text of ["one ", "two"]) outlet.write(Buffer.from(text));
  return outlet.end();
};

// The thread is freed when the delivery is over, and must not be while its text is still to come.
test.for(["flushed", "buffered"])(
  "a delivery in %s gzip is over only once it is all written",
  async (gzip) => {
    const to = response();
    await play(gzip, to);
    expect(to.writableEnded).toBe(true);
    expect(gunzipSync(await buffer(to)).toString()).toBe("one two");
  },
);

test("a compressed delivery ends though the client has gone", async () => {
  await expect(play("flushed", response().destroy())).resolves.toBeUndefined();
});
