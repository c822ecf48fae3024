import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A folder that is removed when the test ends. Pass the test's context. */
export function scratch({ onTestFinished }) {
  // Outputs hold this name, and tests search them. Unlike mkdtemp's letters, a UUID cannot spell a word.
  const folder = join(tmpdir(), `vera-${randomUUID()}`);
  mkdirSync(folder, { mode: 0o700 });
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

/** The text of every file in a folder, at any depth, by its path there. */
export const filesIn = (folder) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true })
      .filter((name) => statSync(join(folder, name)).isFile())
      .map((name) => [name, readFileSync(join(folder, name), "utf8")]),
  );
