// The two tasks that a client is given. spec/client-protocol.schema.json describes them.

import { type Json, parseJson } from "../../lib/basics/json.ts";
import { firstViolation, formatSchema } from "../../lib/contract/formats.ts";
import { MOCK_KEYS } from "../../lib/mock/route/accounts.ts";
import type { Api, Lane } from "../../lib/model/api/terms.ts";
import { runCommand } from "../../lib/system/run-command.ts";
import type { Allowed } from "../../lib/traffic/privacy/allowed.ts";
import { environmentSecrets, type Secrets } from "../../lib/wire/masking/secrets.ts";
import { excerpt } from "../subjects/reply.ts";

const TRACEBACK_LINES = 15;

export const SETTINGS = ["tools", "country"] as const;

/** What only some clients do: send a task's `tools` or `country`, or report what its citations resolve to. */
export type Ability = (typeof SETTINGS)[number] | "citations";

export interface Description extends Partial<Record<Ability, boolean>> {
  apis: Api[];
  lanes: Lane[] | Partial<Record<Api, Lane[]>>;
}

export function lanesOf({ apis, lanes }: Description, api: Api): Lane[] {
  return apis.includes(api) ? [...new Set(Array.isArray(lanes) ? lanes : lanes[api])] : [];
}

/** A client is taken to send `tools` and `country` unless it says not, and to report citations only if it says so. */
export function isAble(description: Description, ability: Ability): boolean {
  return description[ability] ?? ability !== "citations";
}

export interface AskTask {
  type: "ask";
  api: Api;
  lane: Lane;
  questions: string[];
  tools?: string[];
  country?: string;
}

export interface AskResult {
  outcome: "answer" | "refusal" | "incomplete" | "error";
  text?: string | null;
  toolOutputs?: { tool: string; output: Json }[] | null;
  /** Read only if the client said that it reports them. */
  citations?: Json;
  status?: number | null;
  code?: string | null;
}

interface Replies {
  describe: Description;
  ask: { results: AskResult[] };
}

/** A partner's client, as a command. */
export class Client {
  /** Hides any real key that the command prints or sends, having found it elsewhere. */
  readonly secrets: Secrets = environmentSecrets();
  /** What may be written of its requests. Absent with --keep-text. */
  readonly allowed: Allowed | undefined;
  readonly #command: string[];
  readonly #limits: { timeoutMs: number; signal: AbortSignal };
  readonly #env: NodeJS.ProcessEnv;

  constructor(command: string[], timeoutMs: number, signal: AbortSignal, allowed?: Allowed) {
    this.allowed = allowed;
    this.#command = command;
    this.#limits = { timeoutMs, signal };
    const passed = Object.entries(process.env).filter(
      ([name, value = ""]) => !/^VERA_|_proxy$/i.test(name) && this.secrets.text(value) === value,
    );
    const direct = "127.0.0.1,localhost";
    this.#env = {
      ...Object.fromEntries(passed),
      NO_PROXY: direct,
      no_proxy: direct,
      VERA_API_KEY: MOCK_KEYS.main,
    };
  }

  /** Returns the command's reply, or in words why there is none, with the end of any traceback. */
  async give<Task extends AskTask | { type: "describe" }>(
    task: Task,
    url: string,
    extraMs = 0,
  ): Promise<{ reply?: Replies[Task["type"]]; problem?: string; stderr?: string }> {
    const input = `${JSON.stringify(task)}\n`;
    const env = { ...this.#env, VERA_BASE_URL: url };
    const { timeoutMs, signal } = this.#limits;
    const outcome = await runCommand(this.#command, { input, env, signal, timeoutMs: timeoutMs + extraMs });
    const [stdout = "", stderr = ""] = [outcome.stdout, outcome.stderr].map((text) =>
      this.secrets.text(text).trim(),
    );
    if (outcome.failure) {
      const lines = stderr.split("\n");
      const telling = lines.findLast((line) => /^\S*(error|exception)/i.test(line)) ?? lines.at(-1);
      const problem = `the command ${outcome.failure}${telling ? `, saying: ${telling.trim().slice(0, 200)}` : ""}`;
      return { problem, stderr: lines.slice(-TRACEBACK_LINES).join("\n") || undefined };
    }
    const reply = parseJson(stdout);
    if (reply === undefined)
      return {
        problem: `the command printed ${stdout ? excerpt(stdout) : "nothing"}, not one JSON value (logs belong on standard error)`,
      };
    const violation = firstViolation(formatSchema("client-protocol", `${task.type}Reply`), reply);
    return violation
      ? { problem: `the command's reply does not fit the protocol: ${violation}` }
      : { reply: reply as never };
  }
}
