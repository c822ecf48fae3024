// What a config file adds to the options that were given.
import { type NamedOption, OPTIONS } from "../job/option-table.ts";
import { definedIn, type Flags, fromFlags, type RunOptions } from "../job/options.ts";
import { readConfig, type Setting } from "./read.ts";

/** The file's settings that no flag or variable overrides. */
export function settingsIn(file: string, given: Pick<Flags, "mock" | "baseUrl" | "fetch">): Setting[] {
  // VERA_BASE_URL overrides the file as --base-url does, unless --mock is given.
  const winners: Record<string, unknown> = {
    ...given,
    baseUrl: given.baseUrl ?? (given.mock || given.fetch ? undefined : process.env.VERA_BASE_URL),
  };
  const aside = OPTIONS.flatMap(({ name, setsAside = [] }) => (winners[name] ? setsAside : []));
  const isOverridden = ({ name }: NamedOption): boolean =>
    winners[name] !== undefined || aside.includes(name);
  return readConfig(file).filter(({ option }) => !isOverridden(option));
}

export function asFlags(settings: Setting[]): Flags {
  const flags: Flags = Object.fromEntries(settings.map(({ option, value }) => [option.name, value]));
  return { ...flags, configured: settings.map(({ option }) => option.name) };
}

/** For the library, which reads a file only when `config` names one. */
export function withConfig(given: RunOptions): RunOptions {
  if (given.config === undefined || given.configured) return given;
  const settings = settingsIn(given.config, given).filter(({ option }) => option.commands.includes("run"));
  const configured = fromFlags(asFlags(settings));
  const hasHeaders = Object.keys(given.headers ?? {}).length > 0;
  return { ...configured, ...definedIn(given), headers: hasHeaders ? given.headers : configured.headers };
}
