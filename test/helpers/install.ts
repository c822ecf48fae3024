import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" }).trim();

/** The working tree as a repository of its own in `folder`, so that building it disturbs no other test. */
export function copySource(folder) {
  const source = join(folder, "source");
  const files = run(".", "git", "ls-files", "--cached", "--others", "--exclude-standard").split("\n");
  for (const file of files.filter(existsSync)) cpSync(file, join(source, file));
  run(source, "git", "init");
  run(source, "git", "add", "--all");
  run(
    source,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.invalid",
    "commit",
    "--message=Test",
  );
  return source;
}

export function pack(folder) {
  const source = copySource(folder);
  symlinkSync(resolve("node_modules"), join(source, "node_modules"));
  return join(source, run(source, "npm", "pack", "--silent").split("\n").at(-1));
}

/** Installs packages in a new, empty project, and returns its folder. */
export function install(folder, ...packages) {
  const project = join(folder, "project");
  mkdirSync(project, { recursive: true });
  if (!existsSync(join(project, "package.json")))
    writeFileSync(join(project, "package.json"), '{"type":"module"}');
  run(project, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", ...packages);
  return project;
}
