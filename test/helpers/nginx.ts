import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { eventually } from "./eventually.ts";
import { scratch } from "./scratch.ts";
import { closedUrl } from "./servers.ts";

/** Runs nginx until the test ends, with the server block that `server` writes for an address. Returns the address. */
export async function startNginx(context, server) {
  const { folder, write } = scratch(context);
  chmodSync(folder, 0o755);
  const url = await closedUrl();
  const { host } = new URL(url);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (name) => `${name}_temp_path ${name};`,
  );
  const config = write(
    "nginx.conf",
    `daemon off; pid nginx.pid; events {}
    http { access_log off; client_max_body_size 4m; ${temporary.join(" ")} server { ${server(host)} } }`,
  );
  const nginx = spawn("nginx", ["-p", folder, "-e", "stderr", "-c", config], { stdio: "inherit" });
  context.onTestFinished(() => nginx.kill() && once(nginx, "exit"));
  await eventually(() => fetch(url));
  return host;
}
