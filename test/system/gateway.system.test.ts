// A partner's gateway: nginx asks for a client certificate, and adds the key.

import { execFileSync } from "node:child_process";
import { createServer } from "node:https";
import { describe, expect, test } from "vitest";
import { cli, MAIN_KEY, SEED, SKIP_TIMED } from "../helpers/cli.ts";
import { eventually } from "../helpers/eventually.ts";
import { startNginx } from "../helpers/nginx.ts";
import { resultOf, withMock } from "../helpers/run.ts";
import { scratch } from "../helpers/scratch.ts";
import { closedUrl, listen } from "../helpers/servers.ts";

const QUICK = ["--only", "*.auth", "--only", "v3.threads.unknown", ...SEED];

/** Self-signed certificates for the server, the client and a stranger, and the client's key again, encrypted. */
function certificates(context) {
  const files = scratch(context);
  const openssl = (words) => execFileSync("openssl", words.split(" "), { cwd: files.folder, stdio: "pipe" });
  for (const name of ["server", "client", "stranger"])
    openssl(
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1 -keyout ${name}.key -out ${name}.pem`,
    );
  openssl("pkey -in client.key -aes256 -passout pass:open-sesame -out locked.key");
  const run = (args, env) =>
    cli(args, { cwd: files.folder, env: { NODE_EXTRA_CA_CERTS: files.path("server.pem"), ...env } });
  return { ...files, run };
}

const CLIENT = ["--cert", "client.pem", "--cert-key", "client.key"];
const STRANGER = ["--cert", "stranger.pem", "--cert-key", "stranger.key"];

function behindGateway(context, use) {
  return withMock(
    [],
    async ({ baseUrl, keys }, mock) => {
      const files = certificates(context);
      const host = await startNginx(
        context,
        (listen) => `listen ${listen} ssl;
      ssl_certificate ${files.path("server.pem")}; ssl_certificate_key ${files.path("server.key")};
      ssl_client_certificate ${files.path("client.pem")}; ssl_verify_client on;
      location / { proxy_pass ${baseUrl}; proxy_http_version 1.1;
        proxy_set_header x-api-key ${keys.main}; proxy_set_header x-sent-key $http_x_api_key; }`,
      );
      return use({ ...files, mock, target: ["--base-url", `https://${host}`] });
    },
    300,
  );
}

const refusal = (message) => ({ status: 2, stderr: expect.stringMatching(message) });

describe.concurrent("behind a gateway", () => {
  test("a run needs the certificate, and with --keyless sends no key", (context) =>
    behindGateway(context, async ({ run, read, target, mock }) => {
      for (const given of [[], STRANGER])
        expect(await run([...target, ...given], MAIN_KEY)).toMatchObject(
          refusal(/client certificate.*--cert /),
        );
      const { status, all } = await run([...target, ...CLIENT, "--keyless", ...SEED, ...SKIP_TIMED], {
        VERA_API_KEY: "never-sent-0123",
      });
      expect(status, all).toBe(0);
      const report = JSON.parse(read("reports/report.json"));
      expect(resultOf(report, "v3.auth.wrong-key")).toMatchObject({
        status: "skip",
        message: expect.stringContaining("--keyless"),
      });
      expect(resultOf(report, "v3.stream.done-last").status).toBe("pass");
      expect(report.exchanges[0].curl).toContain("--cert client.pem --key client.key");
      expect(mock.calls.filter(({ headers }) => headers["x-sent-key"])).toEqual([]);
    }));

  test("onboarding works with an encrypted key, and does not pay for what it skips", (context) =>
    behindGateway(context, async ({ run, read, target }) => {
      const args = [
        "onboard",
        ...target,
        "--cert",
        "client.pem",
        "--cert-key",
        "locked.key",
        "--keyless",
        "--skip",
        "*.resume.*",
        ...SEED,
      ];
      expect(await run(args)).toMatchObject(refusal(/is encrypted. Set VERA_CERT_PASSPHRASE/));
      expect(await run(args, { VERA_CERT_PASSPHRASE: "wrong" })).toMatchObject(refusal(/does not open/));
      const { status, all } = await run(args, { VERA_CERT_PASSPHRASE: "open-sesame" });
      expect(status, all).toBe(0);
      expect(read("reports/checklist.md")).toContain("run onboard without --skip");
      // With the two streams to drop, it would be seven.
      expect(JSON.parse(read("reports/report.json")).usage.answers).toBe(5);
    }));

  test("the proxy brings the certificate, for a caller that has neither that nor a key", (context) =>
    behindGateway(context, async ({ run, target }) => {
      const running = run(["proxy", ...target, ...CLIENT, "--keyless"]);
      context.onTestFinished(() => running.child.kill());
      const url = await eventually(() => /listening on (http:[^,]+)/.exec(running.output.stdout)[1]);
      const headers = { "content-type": "application/json" };
      const response = await fetch(`${url}/api/chat/v3`, {
        method: "POST",
        headers,
        body: '{"question":"Why?"}',
      });
      expect(await response.text()).toContain("[DONE]");
      running.child.kill();
      expect((await running).status).toBe(0);
    }));

  test.for(["TLSv1.2", "TLSv1.3"])(
    "a server that refuses the handshake in %s names --cert",
    async (maxVersion, context) => {
      const { run, read } = certificates(context);
      const tls = {
        key: read("server.key"),
        cert: read("server.pem"),
        ca: read("client.pem"),
        requestCert: true,
        maxVersion,
      };
      const port = await listen(
        context,
        createServer(tls, (_, response) => response.end()),
      );
      for (const given of [[], STRANGER]) {
        const outcome = await run(["--base-url", `https://127.0.0.1:${port}`, ...QUICK, ...given], MAIN_KEY);
        expect(outcome).toMatchObject(refusal(/client certificate.*--cert /));
      }
    },
  );

  test("files that cannot be used are named before anything is sent", async (context) => {
    const { run, read, write } = certificates(context);
    const target = ["--base-url", (await closedUrl()).replace("http", "https"), "--keyless", "--dry-run"];
    for (const [args, message] of [
      [["--cert", "client.pem"], /no PEM private key, which --cert-key must name/],
      [["--cert", "client.key"], /no PEM certificate/],
      [["--cert-key", "client.key"], /needs --cert/],
      [["--cert", "client.pem", "--cert-key", "stranger.key"], /does not belong/],
    ])
      expect(await run([...target, ...args])).toMatchObject(refusal(message));
    write("both.pem", `\uFEFF${read("client.key")}${read("client.pem")}`.replaceAll("\n", "\r\n"));
    expect((await run([...target, "--cert", "both.pem"])).status).toBe(0);
  });
});
