import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { specFile } from "../system/package.ts";

/** The promises that no run can test. Backticks in them mark code. */
export function untestable(): { promise: string; why: string }[] {
  return parse(readFileSync(specFile("untestable.yaml"), "utf8"));
}
