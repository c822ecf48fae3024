import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A folder that is removed when the test ends. Pass the test's context. */
export function scratch({ onTestFinished }) {
  const folder = mkdtempSync(join(tmpdir(), "vera-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const path = (name) => join(folder, name);
  return {
    folder,
    path,
    read: (name) => readFileSync(path(name), "utf8"),
    write(name, content) {
      writeFileSync(path(name), content);
      return path(name);
    },
  };
}
