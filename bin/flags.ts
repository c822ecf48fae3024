import { type Command, InvalidArgumentError, Option } from "commander";
import { type CommandName, type NamedOption, OPTIONS, splitList } from "../commands/job/option-table.ts";
import { type Flags, fromFlags, type RunOptions } from "../commands/job/options.ts";
import { printable } from "../lib/basics/text.ts";

function parse({ takes, list, value }: NamedOption, typed: string, earlier: string[] = []): unknown {
  if (typeof takes === "object" && "min" in takes) {
    if (!/^-?(\d+\.?\d*|\.\d+)$/.test(typed.trim()))
      throw new InvalidArgumentError("It takes a plain number.");
    return Number(typed);
  }
  // An unset variable in a script must not silently drop a filter or a file. Only a list of tools may be empty.
  if ((list || takes === "path") && value !== "list" && splitList(typed).length === 0)
    throw new InvalidArgumentError("It cannot be empty.");
  return list ? [...earlier, ...(list === "commas" ? splitList(typed) : [typed])] : typed;
}

/** Gives a command the flags that the table of options has for it. */
export function withFlags(command: Command, name = command.name() as CommandName): Command {
  for (const row of OPTIONS.filter(({ commands, only }) => commands.includes(name) && only !== "file")) {
    const option = new Option(
      `--${row.key}${row.value ? ` <${row.value}>` : ""}`,
      row.helpFor?.[name] ?? row.help,
    );
    option.attributeName = () => row.name;
    if (row.value) option.argParser((typed, earlier?: unknown) => parse(row, typed, earlier as string[]));
    command.addOption(option);
  }
  return command;
}

export function notify(line: string): void {
  console.error(printable(line));
}

export function toRunOptions(flags: Flags): RunOptions {
  return { out: "reports", ...fromFlags(flags), onNotice: notify };
}
