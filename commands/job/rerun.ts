// The command that sends a failing case again, as it must be typed where the suite is running.

import { join } from "node:path";
import { headerFromVariable, quote } from "../../lib/judge/shell-lines.ts";
import type { Check } from "../../lib/model/check.ts";
import { matches } from "../../lib/model/glob.ts";
import type { Recording } from "../../lib/model/recording.ts";
import type { Report, Result } from "../../lib/model/report.ts";
import { launcher } from "../../lib/system/package.ts";
import { OWN_ID } from "../../suites/own.ts";
import { DEFAULTS, flagOf, type Options } from "./options.ts";

type Flag = [name: string, value?: string];

/** `true` is a flag alone, and a list repeats its flag. */
function flagsOf(values: Record<string, string | number | boolean | string[] | undefined>): Flag[] {
  return Object.entries(values).flatMap(([name, value]) =>
    [value ?? []].flat().flatMap((it): Flag[] => {
      if (it === false) return [];
      return [it === true ? [flagOf(name)] : [flagOf(name), String(it)]];
    }),
  );
}

/** The options that change how a recording is judged. `judge` may be given others than the run had. */
function judgingFlags(options: Options): Flag[] {
  const { config, spec, overlays: overlay, questionLimit, maxTurns, idleTimeout, strict } = options;
  const [tools, limitedTools] = [options.tools?.join(","), options.limitedTools?.join(",")];
  return flagsOf({
    config,
    spec,
    overlay,
    tools,
    limitedTools,
    questionLimit,
    maxTurns,
    idleTimeout,
    strict,
  });
}

/** The arguments that send the same requests to the same target again. */
export function targetArguments(command: Report["command"], options: Options, baseUrl: string): string[] {
  const { scope, mock, allowProduction, fault, scenario, rate, config, cert, certKey, keyless } = options;
  // A default is spelt out only where a config file could say otherwise.
  const unusual = <T>(value: T, usual: T): T | undefined => (config || value !== usual ? value : undefined);
  const flags = flagsOf({
    mock,
    baseUrl: mock ? undefined : baseUrl,
    allowProduction,
    cert,
    certKey,
    keyless,
    fault,
    scenario,
    ...(command === "run" ? { profile: unusual(scope.profile, "standard") } : { skip: scope.skip }),
    api: options.apis,
    timeout: unusual(options.timeout, DEFAULTS.timeout),
    concurrency: unusual(options.concurrency, DEFAULTS.concurrency),
    rate,
    seed: scope.seed,
  });
  return [
    ...(command === "run" ? [] : [command]),
    ...[...flags, ...judgingFlags(options)].flat(),
  ] as string[];
}

/** The probes that sent the worst findings' examples, where the check alone would not send them. */
function missingProbes({ findings, status }: Result, check: Check | undefined, { exchanges }: Recording) {
  const examples = findings.filter((it) => it.status === status).map(({ exchange }) => exchange);
  const probes = exchanges.flatMap(({ id, probe }) => (probe && examples.includes(id) ? probe : []));
  return [...new Set(probes)].filter((probe) => !matches(probe, check?.probes ?? []));
}

/** Undefined for traffic that the suite did not send, and for an own check that no file names. Onboarding can only be run whole. */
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
  const given = whole ? [] : judgingFlags(options);
  const isGiven = (word: string | undefined): boolean => given.some(([name]) => name === word);
  const kept = recorded
    .slice(0, end)
    .filter((word, at) => !isGiven(word) && (word.startsWith("--") || !isGiven(recorded[at - 1])));
  const check = checks.find(({ id }) => id === result.id);
  const own = flagsOf({
    only: whole ? undefined : result.id,
    probe: command === "run" ? missingProbes(result, check, recording) : undefined,
    out: join(options.out ?? "reports", "rerun"),
  });
  return [
    ...[...launcher(), ...kept, ...([...given, ...own].flat() as string[])].map(quote),
    ...(options.configured?.includes("header") ? [] : headerNames).flatMap((name) => [
      "--header",
      headerFromVariable(name),
    ]),
    ...recorded.slice(end).map(quote),
  ].join(" ");
}
