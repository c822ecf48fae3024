import { expect, test } from "vitest";
import { onboard } from "../../commands/onboard.ts";
import { runConformance } from "../../commands/run.ts";
import { startNginx } from "../helpers/nginx.ts";
import { idsWith, messagesWith, resultOf, withMock } from "../helpers/run.ts";

const LIVE = ["v3.stream.live", "v2.stream.live"];
// The mock, like the AI SDK, asks nginx not to buffer.
const BUFFERING = "proxy_ignore_headers X-Accel-Buffering; proxy_buffer_size 16k; proxy_buffers 8 16k;";
const COMPRESSING = "proxy_ignore_headers X-Accel-Buffering; gzip on; gzip_types text/event-stream;";

function behindNginx(context, directives, use) {
  const run = async (target) => {
    const server = (host) => `listen ${host}; location / { proxy_pass ${target.baseUrl}; ${directives} }`;
    return use({ ...target, baseUrl: `http://${await startNginx(context, server)}`, concurrency: 8 });
  };
  return withMock([], run, 1500);
}

test("the mock passes behind nginx", async (context) => {
  const report = await behindNginx(context, "proxy_http_version 1.1;", (options) =>
    // Whether two requests overlap rests on the machine's load. The simulation tests that check.
    runConformance({ ...options, skip: ["v3.threads.busy"] }),
  );
  expect([...messagesWith(report, "fail"), ...messagesWith(report, "warn"), ...report.blockers]).toEqual([]);
  expect(idsWith(report, "pass")).toEqual(expect.arrayContaining(LIVE));
});

test.for([
  ["buffering", BUFFERING, "none"],
  ["compressing", COMPRESSING, "gzip"],
])(
  "nginx %s the stream is reported, and is no breach of the contract",
  async ([, directives, encoding], context) => {
    const report = await behindNginx(context, directives, runConformance);
    expect([messagesWith(report, "fail"), idsWith(report, "warn")]).toEqual([[], LIVE]);
    for (const id of LIVE)
      expect(resultOf(report, id).findings.map(({ path }) => path)).toContain(`content-encoding ${encoding}`);
  },
);

test("a buffering nginx crosses the checklist's items on live streams, and no others", async (context) => {
  const { checklist } = await behindNginx(context, BUFFERING, onboard);
  expect(checklist.items.filter(({ status }) => status === "crossed")).toMatchObject([
    { title: "v3 streams arrive live through this network", next: { who: "your network team" } },
    { title: "v2 streams arrive live through this network" },
  ]);
});
