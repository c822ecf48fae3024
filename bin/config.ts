import { existsSync } from "node:fs";
import type { Command } from "commander";
import { asFlags, settingsIn } from "../commands/config/apply.ts";
import type { Setting } from "../commands/config/read.ts";
import { CONFIG_FILE, type CommandName } from "../commands/job/option-table.ts";
import type { SetupError } from "../lib/basics/setup-error.ts";
import { notify } from "./flags.ts";

/**
 * Fills in each command's flags from the config file, before it acts. Returns a function that says where the file
 * sets the options that an error is about.
 */
export function useConfig(program: Command): (error: SetupError) => string {
  let [file, used] = ["", [] as Setting[]];
  program.hook("preAction", (_, command) => {
    if (!command.options.some((option) => option.name() === "config")) return;
    const named: string | undefined = command.opts().config;
    if (named === undefined && !existsSync(CONFIG_FILE)) return mentionLookalike();
    file = named ?? CONFIG_FILE;
    const name = (command === program ? "run" : command.name()) as CommandName;
    const all = settingsIn(file, command.opts());
    const meant = all.filter(({ option }) => option.commands.includes(name));
    const ignored = meant.filter(
      ({ option }) => option.ignoredBy?.includes(name) || (!named && option.needsNamedFile?.includes(name)),
    );
    used = meant.filter((it) => !ignored.includes(it));
    const keys = ignored.map(({ option }) => option.key).join(", ");
    notify(`Read ${file}.${keys && ` "${name}" ignores these keys in it: ${keys}.`}`);
    // `judge` takes no --header, but its rerun lines must know that the file has them.
    const flags = { ...asFlags(used), configured: asFlags(all).configured, config: file };
    for (const [name, value] of Object.entries(flags))
      command.setOptionValueWithSource(name, value, "config");
  });
  return ({ options }) =>
    used
      .filter(({ option }) => options.includes(option.name))
      .map(({ option, line }) => ` (${option.key} is set in ${file}, line ${line}.)`)
      .join("");
}

/** Points out a vera-conform.yml, which would otherwise be ignored silently. */
function mentionLookalike(): void {
  const lookalike = CONFIG_FILE.replace(/yaml$/, "yml");
  if (existsSync(lookalike))
    notify(`${lookalike} is not read. Rename it to ${CONFIG_FILE}, or name it with --config.`);
}
