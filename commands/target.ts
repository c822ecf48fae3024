import type { Contract } from "../lib/contract/contract.ts";
import { SetupError } from "../lib/model/setup-error.ts";
import { KEY_VARIABLES } from "../lib/model/terms.ts";
import type { Context } from "../lib/run/probe.ts";
import type { Target } from "../lib/run/recorder.ts";
import { parseBaseUrl } from "../lib/wire/base-url.ts";
import { flagOf, type RunOptions, resolveCredentials, resolveHeaders } from "./options.ts";

/** The server that the options name, and what to send it. */
export function remoteTarget(options: RunOptions): Target {
  if (options.fault !== undefined || options.scenario !== undefined)
    throw new SetupError("--fault and --scenario change the mock, so they need --mock.");
  const typed = options.baseUrl ?? process.env.VERA_BASE_URL;
  if (typed === undefined)
    throw new SetupError(
      "No target. Give --base-url URL (or set VERA_BASE_URL), or --mock to try the suite.",
    );
  return {
    baseUrl: parseBaseUrl(typed),
    credentials: resolveCredentials(options),
    headers: resolveHeaders(options.headers),
    direct: false,
  };
}

export function requireKey({ credentials }: Target): void {
  if (!credentials.main)
    throw new SetupError(`No key. Set ${KEY_VARIABLES.main}; keys never come from arguments.`);
}

export function refuseProduction(baseUrl: string, { servers }: Contract): void {
  // Neither the scheme nor a "www." makes it another service.
  const site = (url: string): string => {
    const { hostname, port } = new URL(url);
    return `${hostname.replace(/^www\.|\.$/g, "")}:${port}`;
  };
  if (!servers.some((server) => URL.canParse(server) && site(server) === site(baseUrl))) return;
  throw new SetupError(
    `${baseUrl} is the spec's production server, and the suite sends hundreds of invalid requests. ` +
      `Use "onboard" there, or give --allow-production.`,
  );
}

export function refuseUnknownTools({ contract, scope }: Context): void {
  const known = contract.v3.tools.map(({ id }) => id);
  const unknown = scope.tools?.find((tool) => !known.includes(tool));
  if (unknown !== undefined)
    throw new SetupError(`--tools names "${unknown}", which is no tool. The tools are ${known.join(", ")}.`);
}

/** The arguments that send the same requests to the same target again. */
export function targetArguments(options: RunOptions, { scope }: Context, baseUrl: string): string[] {
  const { fault, scenario, spec, questionLimit, maxTurns, idleTimeout, timeout, rate } = options;
  const valued = {
    baseUrl: options.mock ? undefined : baseUrl,
    fault,
    scenario,
    profile: scope.profile === "standard" ? undefined : scope.profile,
    tools: options.tools?.join(","),
    questionLimit,
    maxTurns,
    idleTimeout,
    timeout,
    rate,
    spec,
    seed: scope.seed,
  };
  return [
    ...(["mock", "allowProduction"] as const).filter((name) => options[name]).map(flagOf),
    ...Object.entries(valued).flatMap(([name, value]) =>
      value === undefined ? [] : [flagOf(name), `${value}`],
    ),
    ...(options.overlays ?? []).flatMap((overlay) => ["--overlay", overlay]),
  ];
}
