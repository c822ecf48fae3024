import { execSync } from "node:child_process";

export function setup() {
  execSync("node build.js --keep-types", { stdio: "inherit" });
}
