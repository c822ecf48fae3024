import { execFileSync } from "node:child_process";
import { createServer, request } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { describe, expect, test } from "vitest";
import { replyWith } from "../../lib/mock/edits/requests.ts";
import { when } from "../../lib/mock/edits/when.ts";
import { textReply } from "../../lib/mock/render/reply.ts";
import { cli, MAIN_KEY, SEED } from "../helpers/cli.ts";
import { eventually } from "../helpers/eventually.ts";
import { REPORT_FILES, withMock } from "../helpers/run.ts";
import { scratch } from "../helpers/scratch.ts";
import { listen, serve } from "../helpers/servers.ts";

const QUICK = ["--only", "v3.auth.wrong-key", ...SEED];

/** The mock behind TLS, with a certificate that only `ca` vouches for. */
async function behindTls(context, url) {
  const { path, read } = scratch(context);
  const subject = ["-subj", "/CN=staging", "-addext", "subjectAltName=IP:127.0.0.1"];
  const make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1".split(" ");
  execFileSync("openssl", [...make, ...subject, "-keyout", path("key"), "-out", path("ca")], {
    stdio: "pipe",
  });
  const server = createTlsServer({ key: read("key"), cert: read("ca") }, (incoming, outgoing) => {
    const { method, headers } = incoming;
    const pass = (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    incoming.pipe(request(url + incoming.url, { method, headers }, pass));
  });
  return { url: `https://127.0.0.1:${await listen(context, server)}`, ca: path("ca") };
}

/** A proxy that tunnels to loopback, or refuses with a status. */
async function proxy(context, refusal) {
  const tunnels = [];
  const server = createServer().on("connect", ({ url }, socket) => {
    tunnels.push(url);
    if (refusal) return socket.end(`HTTP/1.1 ${refusal} No\r\ncontent-length: 0\r\n\r\n`);
    const upstream = connect(Number(url.split(":")[1]), "127.0.0.1", () =>
      socket.write("HTTP/1.1 200 OK\r\n\r\n"),
    );
    socket.pipe(upstream.on("error", () => {})).pipe(socket);
  });
  return { url: `http://127.0.0.1:${await listen(context, server)}`, tunnels };
}

const run = (context, args, env) => cli(args, { env: { ...MAIN_KEY, ...env }, cwd: scratch(context).folder });

describe.concurrent("a company network", () => {
  test("a private CA is one set-up error, until NODE_EXTRA_CA_CERTS names it; HTTPS_PROXY is used", (context) =>
    withMock([], async ({ baseUrl }) => {
      const [tls, via] = [await behindTls(context, baseUrl), await proxy(context)];
      const args = ["--base-url", tls.url, ...QUICK];
      expect(await run(context, args)).toMatchObject({
        status: 2,
        stderr: expect.stringMatching(/not trusted.*NODE_EXTRA_CA_CERTS/),
      });
      expect((await run(context, args, { NODE_EXTRA_CA_CERTS: tls.ca, HTTPS_PROXY: via.url })).status).toBe(
        0,
      );
      expect(via.tunnels).toContain(new URL(tls.url).host);
    }));

  test.for([
    [407, /network's proxy wants a login \(407\)/],
    [403, /network's proxy refused the connection \(403\)/],
  ])("a proxy's %i is named, and NO_PROXY and --mock go round it", ([refusal, message], context) =>
    withMock([], async ({ baseUrl }) => {
      const env = { HTTP_PROXY: (await proxy(context, refusal)).url.replace("//", "//me:hunter2@") };
      const args = ["--base-url", baseUrl, ...QUICK];
      const { status, all } = await run(context, args, env);
      expect(status).toBe(2);
      expect(all).toMatch(message);
      expect(all).not.toContain("hunter2");
      expect((await run(context, args, { ...env, NO_PROXY: "127.0.0.1" })).status).toBe(0);
      expect((await run(context, ["--mock", ...QUICK], env)).status).toBe(0);
    }),
  );

  test.for([
    [undefined, 200, /\[DONE]/],
    [407, 502, /network's proxy wants a login \(407\)/],
  ])("the proxy command goes through HTTPS_PROXY (refusal: %s)", ([refusal, status, body], context) =>
    withMock([], async ({ baseUrl }) => {
      const [tls, via] = [await behindTls(context, baseUrl), await proxy(context, refusal)];
      const env = { NODE_EXTRA_CA_CERTS: tls.ca, HTTPS_PROXY: via.url };
      const running = run(context, ["proxy", "--base-url", tls.url], env);
      context.onTestFinished(() => running.child.kill());
      const url = await eventually(() => /listening on (http:[^,]+)/.exec(running.output.stdout)[1]);
      const headers = { "content-type": "application/json", "x-api-key": MAIN_KEY.VERA_API_KEY };
      const response = await fetch(`${url}/api/chat/v3`, {
        method: "POST",
        headers,
        body: '{"question":"Why?"}',
      });
      expect([response.status, await response.text()]).toEqual([status, expect.stringMatching(body)]);
      expect(via.tunnels).toEqual([new URL(tls.url).host]);
      running.child.kill();
      await running;
    }),
  );

  test("a protected site's login page is named, and --header gets past it without showing", (context) => {
    const token = "gate-token-0123456789";
    const gate = when(
      ({ headers }) => headers["x-gate"] !== token,
      replyWith(textReply(403, "<p>Log in</p>", "text/html")),
    );
    return withMock(gate, async ({ baseUrl }) => {
      const { folder, read } = scratch(context);
      const args = ["--base-url", baseUrl, "--out", folder, ...QUICK];
      expect(await run(context, args)).toMatchObject({
        status: 2,
        stderr: expect.stringMatching(/block page.*--header/),
      });
      expect((await run(context, [...args, "--header", `X-Gate: ${token}`])).status).toBe(0);
      for (const file of REPORT_FILES) expect(read(file)).not.toContain(token);
    });
  });

  test("a redirect is reported, and never followed", (context) =>
    withMock([], async ({ baseUrl }, mock) => {
      const url = await serve(context, (incoming, outgoing) =>
        outgoing.writeHead(307, { location: `${baseUrl}${incoming.url}?token=abc` }).end(),
      );
      expect(await run(context, ["--base-url", url])).toMatchObject({
        status: 2,
        stderr: expect.stringContaining(`redirects (307) to "${baseUrl}/api/chat/v3".`),
      });
      expect(mock.calls).toEqual([]);
    }));
});
