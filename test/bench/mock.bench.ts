// Times starting, resetting and asking the mock. docs/performance.md has the method.

import { once } from "node:events";
import { createServer } from "node:http";
import { startMock } from "../../commands/mock.ts";

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const starts = [];
const mocks = [];
for (let round = 0; round < 15; round++)
  starts.push(await timed(async () => mocks.push(await startMock({ answerMs: 0 }))));
const [mock] = mocks;
const stub = {
  reply: {
    answer: "The score is 2. ".repeat(40),
    references: [{ sourceId: 1, kind: "paper", title: "A paper" }],
  },
};
const stubs = [];
for (let round = 0; round < 15; round++) stubs.push(await timed(() => mock.stub(stub)));

const request = { method: "POST", headers: { "x-api-key": mock.keys.main }, body: '{"question":"CURB-65?"}' };
const ask = async (url) => (await fetch(`${url}/api/chat/v3`, request)).text();
const bytes = Buffer.from(await ask(mock.url));
const bare = createServer((incoming, response) =>
  incoming
    .resume()
    .on("end", () => response.writeHead(200, { "content-type": "text/event-stream" }).end(bytes)),
);
await once(bare.listen(0, "127.0.0.1"), "listening");

const [ours, theirs, resets] = [[], [], []];
for (let round = 0; round < 3000; round++) {
  ours.push(await timed(() => ask(mock.url)));
  theirs.push(await timed(() => ask(`http://127.0.0.1:${bare.address().port}`)));
  if (round % 200 !== 199) continue;
  resets.push(await timed(() => fetch(`${mock.url}/__mock/reset`, { method: "POST" })));
  mock.stub(stub);
}
bare.close();
await Promise.all(mocks.map(({ close }) => close()));

const ms = (time) => `${time.toFixed(2)} ms`;
console.log(`startMock: ${ms(starts[0])} the first time, then ${ms(median(starts))} (target: 100 ms)`);
console.log(`Adding a stub: ${ms(stubs[0])} the first time, then ${ms(median(stubs))}`);
console.log(`A reset, over HTTP: ${ms(median(resets))} (target: 5 ms)`);
console.log(
  `A stubbed answer: ${ms(median(ours))}, a bare server ${ms(median(theirs))}, ratio ${(median(ours) / median(theirs)).toFixed(2)} (target: 2)`,
);
