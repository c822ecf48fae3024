import { existsSync } from "node:fs";
import type { Command } from "commander";
import { asFlags, CONFIG_FILE, type NamedSetting, settingsIn } from "../commands/config/apply.ts";
import { notify } from "./flags.ts";

/** Settings about a server's checks. `client` takes them only from a file that was named for it. */
const ABOUT_SERVERS = /^(only|skip|require|baseline|update-baseline|previous|timeout)$/;

/**
 * Fills in each command's flags from the config file, before it acts. Returns a function that says where the file
 * sets what an error's message is about.
 */
export function useConfig(program: Command): (message: string) => string {
  let [file, used] = ["", [] as NamedSetting[]];
  program.hook("preAction", (_, command) => {
    const names = command.options.map((option) => option.attributeName());
    const named: string | undefined = command.opts().config;
    if (!names.includes("config")) return;
    if (named === undefined && !existsSync(CONFIG_FILE)) return mentionLookalike();
    file = named ?? CONFIG_FILE;
    const isClient = command.name() === "client";
    // These two have no flag.
    if (!isClient) names.push("checks", "questions");
    const given = Object.entries(command.opts()).filter(
      ([name]) => command.getOptionValueSource(name) === "cli",
    );
    const all = settingsIn(file, Object.fromEntries(given));
    used = all.filter(
      ({ name, key }) => names.includes(name) && !(isClient && !named && ABOUT_SERVERS.test(key)),
    );
    notify(`Read ${file}.`);
    // `judge` takes no --header, but its rerun lines must know that the file has them.
    const flags = { ...asFlags(used, notify), configured: all.map(({ name }) => name), config: file };
    for (const [name, value] of Object.entries(flags))
      command.setOptionValueWithSource(name, value, "config");
  });
  return (message) => {
    const isNamed = ({ key }: NamedSetting): boolean =>
      new RegExp(`(--|^(the )?)${key.replace("-", ".")}(?![\\w-])`, "i").test(message.split(". ")[0] ?? "");
    const isQuoted = ({ value }: NamedSetting): boolean =>
      [value]
        .flat()
        .some((it) => typeof it === "string" && message.includes(/[./\\]/.test(it) ? it : `"${it}"`));
    const setting = used.find(isNamed) ?? used.find(isQuoted);
    return setting ? ` (${setting.key} is set in ${file}, line ${setting.line}.)` : "";
  };
}

/** A file that is one letter off would otherwise be ignored without a word. */
function mentionLookalike(): void {
  const lookalike = CONFIG_FILE.replace(/yaml$/, "yml");
  if (existsSync(lookalike))
    notify(`${lookalike} is not read. Rename it to ${CONFIG_FILE}, or name it with --config.`);
}
