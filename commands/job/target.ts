import { SetupError, usingOptions } from "../../lib/basics/setup-error.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import { MOCK_REFUSED_QUESTION } from "../../lib/mock/content/compose.ts";
import { MOCK_KEYS } from "../../lib/mock/route/accounts.ts";
import {
  type Credentials,
  KEY_VARIABLES,
  type KeyRole,
  REFUSED_QUESTION_VARIABLE,
} from "../../lib/model/api/terms.ts";
import type { Target } from "../../lib/run/recorder.ts";
import { parseBaseUrl } from "../../lib/wire/connection/base-url.ts";
import { readCertificate } from "../../lib/wire/connection/certificate.ts";
import { MOCK_OPTIONS } from "./option-table.ts";
import type { Options } from "./options.ts";

/**
 * The server that the options name, with its keys and headers. The mock gets no real key, and bypasses any HTTP proxy.
 */
export function targetOf(options: Options): Target {
  const { headers, keyless, fetch } = options;
  if (options.mock && fetch) throw new SetupError("Give either fetch or mock, not both.").about("mock");
  if (options.mock) {
    if (keyless)
      throw new SetupError("--keyless needs a gateway that adds the key, and --mock has none.").about(
        "keyless",
        "mock",
      );
    if (options.baseUrl !== undefined)
      throw new SetupError("Give either --base-url or --mock, not both.").about("baseUrl", "mock");
    const credentials = { ...MOCK_KEYS, refusedQuestion: MOCK_REFUSED_QUESTION };
    return { baseUrl: "the mock", credentials, headers, direct: true };
  }
  const stray = MOCK_OPTIONS.find((name) => options[name as keyof Options] !== undefined);
  if (stray) throw new SetupError(`--${stray} changes the mock, so it needs --mock.`).about(stray);
  const typed = options.baseUrl ?? (fetch ? "http://localhost" : process.env.VERA_BASE_URL);
  if (options.baseUrl === undefined && typed?.trim() === "")
    throw new SetupError("VERA_BASE_URL is set, but empty. Check the step that sets it, or unset it.");
  if (typed === undefined)
    throw new SetupError(
      "No target. Give --base-url URL (or set VERA_BASE_URL), or --mock to try the suite.",
    );
  const [baseUrl, certificate] = [
    usingOptions(["baseUrl"], () => parseBaseUrl(typed)),
    usingOptions(["cert", "certKey"], () => readCertificate(options)),
  ];
  if (certificate && !baseUrl.startsWith("https:"))
    throw new SetupError("--cert needs a base URL with https.").about("cert");
  return {
    baseUrl,
    credentials: resolveCredentials(options),
    headers,
    direct: fetch !== undefined,
    certificate,
    keyless,
  };
}

/** Keys given as an option replace the environment whole, so that a test never picks up a real one. */
function resolveCredentials({ keys, refusedQuestion, keyless }: Options): Credentials {
  const credentials: Credentials = {};
  for (const [role, variable] of Object.entries(KEY_VARIABLES) as [KeyRole, string][]) {
    const key = (keys ? keys[role] : process.env[variable])?.trim();
    if (!key || keyless) continue;
    if (!/^[ -~]+$/.test(key)) {
      throw new SetupError(
        `${variable} holds a line break or a character outside ASCII. Copy the key again.`,
      );
    }
    if (role !== "main" && key === credentials.main) {
      throw new SetupError(
        `${variable} is the same key as ${KEY_VARIABLES.main}. Give it its own, or unset it.`,
      );
    }
    credentials[role] = key;
  }
  const question = (refusedQuestion ?? (keys ? "" : process.env[REFUSED_QUESTION_VARIABLE]))?.trim();
  return question ? { ...credentials, refusedQuestion: question } : credentials;
}

export function requireKey({ credentials, keyless }: Target): void {
  if (!credentials.main && !keyless)
    throw new SetupError(
      `No key. Set ${KEY_VARIABLES.main}; keys never come from arguments. If a gateway adds it, give --keyless.`,
    );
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
  ).about("baseUrl");
}
