// What a config file adds to the options that were given.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { LAST_PAID } from "../../lib/report/files.ts";
import { type Flags, fromFlags, type RunOptions } from "../job/options.ts";
import { readConfig, type Setting } from "./read.ts";

export const CONFIG_FILE = "vera-conform.yaml";

/** A setting, under the name that its flag has in code. */
export interface NamedSetting extends Setting {
  name: keyof Flags;
}

/** Settings that belong together. Giving the flag on the left sets those on the right aside. */
const REPLACES: Record<string, RegExp> = {
  mock: /^(base-url|cert|cert-key|keyless|wait|tools|limited-tools|question-limit|max-turns)$/,
  baseUrl: /^(base-url|mock|fault|scenario)$/,
  only: /^(skip|require)$/,
};

/** The file's settings that no flag or variable overrides. */
export function settingsIn(file: string, given: Pick<Flags, "mock" | "baseUrl" | "only">): NamedSetting[] {
  // The variable is a target too, but not when the mock is asked for.
  const winners: Flags = {
    ...given,
    baseUrl: given.baseUrl ?? (given.mock ? undefined : process.env.VERA_BASE_URL || undefined),
  };
  const isGiven = (name: string): boolean => winners[name as keyof Flags] !== undefined;
  return readConfig(file)
    .map((it) => ({
      ...it,
      name: it.key.replace(/-(.)/g, (_, letter) => letter.toUpperCase()) as keyof Flags,
    }))
    .filter(({ key, name }) => key !== "version" && !isGiven(name))
    .filter(
      ({ key }) =>
        !Object.entries(REPLACES).some(([flag, keys]) => winners[flag as keyof Flags] && keys.test(key)),
    );
}

/**
 * The report to compare with. The file names it for every night, so it may be missing on the first, or have been set
 * aside by a run that could not start.
 */
function previousReport(file: string, tell: Flags["onNotice"]): string | undefined {
  const found = [file, join(dirname(file), LAST_PAID, basename(file))].find((it) => existsSync(it));
  if (!found) tell?.(`There is no ${file} yet, so there is nothing to compare with.`);
  return found;
}

export function asFlags(settings: NamedSetting[], tell: Flags["onNotice"]): Flags {
  const flags: Flags = Object.fromEntries(settings.map(({ name, value }) => [name, value]));
  const configured = settings.map(({ name }) => name);
  return { ...flags, ...(flags.previous && { previous: previousReport(flags.previous, tell) }), configured };
}

/** For the library, which reads a file only when `config` names one. */
export function withConfig(given: RunOptions): RunOptions {
  if (given.config === undefined || given.configured) return given;
  const defined = Object.entries(given).filter(([, value]) => value !== undefined);
  return {
    ...fromFlags(asFlags(settingsIn(given.config, given), given.onNotice)),
    ...Object.fromEntries(defined),
  };
}
