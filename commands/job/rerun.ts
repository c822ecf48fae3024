// The command that sends a failing case again, as it must be typed where the suite is running.

import { join } from "node:path";
import { matches } from "../../lib/basics/glob.ts";
import { headerFromVariable, quote } from "../../lib/judge/shell-lines.ts";
import type { Check } from "../../lib/model/checks/check.ts";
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

/** The arguments that send the same requests to the same target again. */
export function targetArguments(command: Report["command"], options: Options, baseUrl: string): string[] {
  const { seed, profile } = options.scope;
  const known = { ...options, seed, profile, baseUrl: options.mock ? undefined : baseUrl };
  // A default value is written out only when a config file could override it.
  const isUsual = ({ name }: NamedOption): boolean =>
    !options.config && known[name as keyof RunOptions] === DEFAULTS[name as keyof typeof DEFAULTS];
  // Onboarding is rerun whole, with no --only, so its --skip must be repeated.
  const isRepeated = ({ rerun, name }: NamedOption): boolean =>
    rerun !== undefined || (name === "skip" && command === "onboard");
  const flags = flagsOf(known, (it) => it.commands.includes(command) && isRepeated(it) && !isUsual(it));
  return [...(command === "run" ? [] : [command]), ...flags.flat()];
}

/** The probes that sent the worst findings' examples, but that `--only` with this check would not select. */
function missingProbes({ findings, status }: Result, check: Check | undefined, { exchanges }: Recording) {
  const examples = findings.filter((it) => it.status === status).map(({ exchange }) => exchange);
  const probes = exchanges.flatMap(({ id, probe }) => (probe && examples.includes(id) ? probe : []));
  return [...new Set(probes)].filter((probe) => !matches(probe, check?.probes ?? []));
}

/**
 * The command that tries one check again. Undefined for traffic that the suite did not send, and for a team's own check
 * that no config file names. Onboarding can only be run again whole.
 */
export function rerunLine(
  result: Result,
  recording: Recording,
  { options, checks }: { options: Options; checks: Check[] },
): string | undefined {
  const { command, targetArguments: recorded, headerNames } = recording;
  if (recorded.length === 0 || (OWN_ID.test(result.id) && !options.config)) return undefined;
  // A client's own command stays last.
  const end = recorded.includes("--") ? recorded.indexOf("--") : recorded.length;
  const whole = command === "onboard";
  // `judge` may be given other options than the run had.
  const given = whole ? [] : flagsOf(options, ({ rerun }) => rerun === "judging");
  const isGiven = (word: string | undefined): boolean => given.some(([name]) => name === word);
  const kept = recorded
    .slice(0, end)
    .filter((word, at) => !isGiven(word) && (word.startsWith("--") || !isGiven(recorded[at - 1])));
  const check = checks.find(({ id }) => id === result.id);
  const own = {
    only: whole ? undefined : [result.id],
    probes: command === "run" ? missingProbes(result, check, recording) : undefined,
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
