// The two tasks that a client is given. spec/client-protocol.schema.json is generated from `Message`.

import { type Integer, type Json, type JsonObject, parseJson } from "../../lib/basics/json.ts";
import { printable, shortened } from "../../lib/basics/text.ts";
import { firstViolation, formatSchema } from "../../lib/contract/formats.ts";
import { MOCK_KEYS } from "../../lib/mock/route/accounts.ts";
import type { Api, Lane } from "../../lib/model/api/terms.ts";
import { runCommand } from "../../lib/system/run-command.ts";
import { environmentSecrets, type Secrets } from "../../lib/wire/masking/secrets.ts";

const TRACEBACK_LINES = 15;

export const SETTINGS = ["tools", "country"] as const;

/** What only some clients do: send a task's `tools` or `country`, or report what its citations resolve to. */
export type Ability = (typeof SETTINGS)[number] | "citations";

/** What the client uses. Checks on anything else are skipped. */
export interface Description {
  /** @minItems 1 */
  apis: Api[];
  /**
   * One list for every API, or a list for each by its name.
   * @minItems 1
   * @propertyNames {"enum": ["v3", "v2"]}
   */
  lanes: Lane[] | Partial<Record<Api, Lane[]>>;
  /** False if it does not send a task's tools. */
  tools?: boolean;
  /** False if it does not send a task's country. */
  country?: boolean;
  /** True if each answer's result has citations. */
  citations?: boolean;
  /** True for the examples in the manual, whose reports count for nothing on a checklist. */
  example?: boolean;
}

export function lanesOf({ apis, lanes }: Description, api: Api): Lane[] {
  return apis.includes(api) ? [...new Set(Array.isArray(lanes) ? lanes : lanes[api])] : [];
}

/** A client is taken to send `tools` and `country` unless it says not, and to report citations only if it says so. */
export function isAble(description: Description, ability: Ability): boolean {
  return description[ability] ?? ability !== "citations";
}

/** Sent once, first. */
export interface DescribeTask {
  type: "describe";
}

/** Questions to ask in turn, as one conversation. On v3, `tools` and `country` apply to every question. */
export interface AskTask {
  type: "ask";
  api: Api;
  lane: Lane;
  /** @minItems 1 */
  questions: string[];
  tools?: string[];
  country?: string;
}

export interface AskResult {
  outcome: "answer" | "refusal" | "incomplete" | "error";
  /** The answer's text, exactly as it came. */
  text?: string | null;
  /** v3's payloads, in the form of `tool_outputs`. */
  toolOutputs?: { tool: string; output: JsonObject }[] | null;
  /** Read only if the client said that it reports them. */
  citations?: Citations | Json;
  /** An error's HTTP status, and its code if its body has one. */
  status?: Integer | null;
  code?: string | null;
}

/** What the client would show for each citation in the text. */
export type Citations = {
  /** A v3 tag's index as written, or a v2 marker's number. */
  index: string | Integer;
  title?: string | null;
  /** v2 only: the reference's address, with its title or in place of it. */
  url?: string | null;
}[];

export type DescribeReply = Description;

export interface AskReply {
  /** One for each question, in order. */
  results: AskResult[];
}

/** `vera-conform client` writes one task to a command's standard input, and reads one reply from its standard output. */
export type Message = DescribeTask | DescribeReply | AskTask | AskReply;

interface Replies {
  describe: DescribeReply;
  ask: AskReply;
}

/** Something that the command printed, for a sentence. It is no part of an exchange, and was made from our own texts. */
export function printed(value: Json): string {
  return printable(shortened(JSON.stringify(value), 120));
}

/** A partner's client, as a command. */
export class Client {
  /** Hides any real key that the command prints or sends, having found it elsewhere. */
  readonly secrets: Secrets = environmentSecrets();
  readonly #command: string[];
  readonly #limits: { timeoutMs: number; signal: AbortSignal };
  readonly #env: NodeJS.ProcessEnv;

  constructor(command: string[], timeoutMs: number, signal: AbortSignal) {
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
  async give<Task extends AskTask | DescribeTask>(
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
      const problem = `the command ${outcome.failure}${telling ? `, saying: ${printable(telling.trim().slice(0, 200))}` : ""}`;
      return { problem, stderr: lines.slice(-TRACEBACK_LINES).join("\n") || undefined };
    }
    const reply = parseJson(stdout);
    if (reply === undefined)
      return {
        problem: `the command printed ${stdout ? printed(stdout) : "nothing"}, not one JSON value (logs belong on standard error)`,
      };
    const violation = firstViolation(formatSchema("client-protocol", `${task.type}Reply`), reply);
    return violation
      ? { problem: `the command's reply does not fit the protocol: ${violation}` }
      : { reply: reply as never };
  }
}
