import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import { specFile } from "../system/package.ts";

/** The promises that no run can test. Backticks in them mark code. */
export function untestable(): { promise: string; why: string }[] {
  return load(readFileSync(specFile("untestable.yaml"), "utf8")) as ReturnType<typeof untestable>;
}
