// The command that sends a failing case again, as it must be typed where the suite is running.

import { join } from "node:path";
import { headerFromVariable, quote } from "../../lib/judge/shell-lines.ts";
import type { Report, Result } from "../../lib/model/reports/report.ts";
import type { Recording } from "../../lib/model/runs/recording.ts";
import { launcher } from "../../lib/system/package.ts";
import { OWN_ID } from "../../suites/own/own.ts";
import { DEFAULTS, type NamedOption, OPTIONS } from "./option-table.ts";
import type { Options, RunOptions } from "./options.ts";

/** The flags for some rows of the table. `true` is a flag alone, and a list repeats its flag. */
function flagsOf(options: RunOptions, isWanted: (option: NamedOption) => boolean): string[][] {
  return OPTIONS.filter(isWanted).flatMap((option) => {
    const [flag, value = false] = [`--${option.key}`, options[option.name as keyof RunOptions]];
    if (typeof value === "boolean") return value ? [[flag]] : [];
    // An empty list of tools says that the key has none.
    return (option.value === "list" ? [String(value)] : [value].flat()).map((it) => [flag, String(it)]);
  });
}

/** The options, with what the run chose for those that were left open. */
function settled(options: Options, baseUrl: string): RunOptions {
  const { seed, profile } = options.scope;
  return { ...options, seed, profile, baseUrl: options.mock ? undefined : baseUrl };
}

/** The options that `--last-failed` repeats. */
export function rerunOptions(options: Options, baseUrl: string): Report["rerunOptions"] {
  const isRepeated = (name: string): boolean => OPTIONS.some((it) => it.name === name && it.rerun);
  return Object.fromEntries(Object.entries(settled(options, baseUrl)).filter(([name]) => isRepeated(name)));
}

/** The arguments that send the same requests to the same target again. */
export function targetArguments(command: Report["command"], options: Options, baseUrl: string): string[] {
  const known = settled(options, baseUrl);
  // A default value is written out only when a config file could override it.
  const isUsual = ({ name }: NamedOption): boolean =>
    !options.config && known[name as keyof RunOptions] === DEFAULTS[name as keyof typeof DEFAULTS];
  // Onboarding is rerun whole, with no --only, so its --skip must be repeated.
  const isRepeated = ({ rerun, name }: NamedOption): boolean =>
    rerun !== undefined || (name === "skip" && command === "onboard");
  const flags = flagsOf(known, (it) => it.commands.includes(command) && isRepeated(it) && !isUsual(it));
  return [...(command === "run" ? [] : [command]), ...flags.flat()];
}

/**
 * The command that tries one check again. Undefined for traffic that the suite did not send, for a `fetch` function, and for a team's own check
 * that no config file names. Onboarding can only be run again whole.
 */
export function rerunLine(result: Result, recording: Recording, options: Options): string | undefined {
  const { command, targetArguments: recorded, headerNames } = recording;
  if (recorded.length === 0 || recording.scope.inProcess || (OWN_ID.test(result.id) && !options.config))
    return undefined;
  // A client's own command stays last.
  const end = recorded.includes("--") ? recorded.indexOf("--") : recorded.length;
  const whole = command === "onboard";
  // `judge` may be given other options than the run had.
  const given = whole ? [] : flagsOf(options, ({ rerun }) => rerun === "judging");
  const isGiven = (word: string | undefined): boolean => given.some(([name]) => name === word);
  const kept = recorded
    .slice(0, end)
    .filter((word, at) => !isGiven(word) && (word.startsWith("--") || !isGiven(recorded[at - 1])));
  const own = {
    only: whole ? undefined : [result.id],
    probes: result.resend?.probes,
    // The rerun has a folder of its own, and so no history.
    previous: result.topic === "drift" ? (options.previous ?? options.out) : undefined,
    out: join(options.out ?? "reports", "rerun"),
  };
  return [
    ...[...launcher(), ...kept, ...given.flat(), ...flagsOf(own, () => true).flat()].map(quote),
    ...(options.configured?.includes("header") ? [] : headerNames).flatMap((name) => [
      "--header",
      headerFromVariable(name),
    ]),
    ...recorded.slice(end).map(quote),
  ].join(" ");
}
