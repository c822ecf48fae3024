// Writes shell commands that repeat a request, with variables in place of secrets.

import { FILLERS } from "../generate/long-question.ts";
import { API } from "../model/api/apis.ts";
import { KEY_VARIABLES } from "../model/api/terms.ts";
import type { Exchange, KeyChoice } from "../model/runs/exchange.ts";
import type { Recording } from "../model/runs/recording.ts";
import { WRONG_KEY } from "../run/recorder.ts";
import { launcher } from "../system/package.ts";
import { turnOf } from "../wire/turn.ts";

/** Characters that a terminal or a CI log would act on, hide or lose. */
const UNPRINTABLE = /[\p{C}\u2028\u2029]|#(?=#\[)/gu;

/** One word for a POSIX shell. */
export function quote(word: string): string {
  if (/^[\w%+,./:=@-]+$/.test(word)) return word;
  return word.search(UNPRINTABLE) < 0 ? `'${word.replaceAll("'", "'\\''")}'` : `"$(${print(word)})"`;
}

/** A command that writes exactly this text, and is itself printable. */
function print(text: string): string {
  const octal = (character: string): string =>
    [...Buffer.from(character)].map((byte) => `\\0${byte.toString(8).padStart(3, "0")}`).join("");
  return `printf %b ${quote(text.replaceAll("\\", "\\\\").replace(UNPRINTABLE, octal))}`;
}

/** A secret header, by way of a variable that the user sets. */
export function headerFromVariable(name: string): string {
  return `${quote(`${name}: `)}"$HEADER_${name.toUpperCase().replace(/\W/g, "_")}"`;
}

function keyHeader(choice: KeyChoice): string {
  const main = KEY_VARIABLES.main;
  // Curl's way to send a header with no value.
  if (choice === "empty" || choice === "none") return "'x-api-key;'";
  if (choice === "wrong") return `'x-api-key: ${WRONG_KEY}'`;
  if (choice === "longer") return `"x-api-key: \${${main}}x"`;
  if (choice === "shorter") return `"x-api-key: \${${main}%?}"`;
  if (choice === "recased") return `"x-api-key: $(printf %s "$${main}" | tr a-zA-Z A-Za-z)"`;
  return `"x-api-key: $${KEY_VARIABLES[choice]}"`;
}

/** What the server must hold from earlier requests, for a request to get the same response. */
function stateNeeded(exchange: Exchange): "used-up-quota" | "running-answer" | "thread" | undefined {
  const { operation, intent, response, api } = exchange;
  if (response?.status === 429) return "used-up-quota";
  if (intent.noSuchThread) return undefined;
  if (operation === "resume") return "running-answer";
  if (!API[api].threads || turnOf(exchange) !== "follow-up") return undefined;
  return intent.purpose === "busy" || response?.status === 409 ? "running-answer" : "thread";
}

const EARLIER = {
  "used-up-quota": "enough to use up the quota of this key",
  thread: "the turns of this thread",
};

type Run = Pick<Recording, "headerNames" | "targetArguments" | "mock">;

/** One of a run's flags, each time that it was given, with its value. `as` is what another command calls it. */
function passOn({ targetArguments: words }: Run, flag: string, as = flag): string[] {
  return words.flatMap((value, at) => (words[at - 1] === flag ? [as, quote(value)] : []));
}

/** Says how to start the mock again, since it stopped when its run ended. */
function mockNote({ request }: Exchange, run: Run): string {
  const behaviour = [...passOn(run, "--fault"), ...passOn(run, "--scenario")];
  const words = [...launcher(), "mock", "--port", new URL(request.url).port, ...behaviour];
  return `First start the mock, and set the keys that it prints: ${words.join(" ")}`;
}

/**
 * A command that sends the same bytes again, with variables in place of secrets. There is none if the answer or the mock's
 * thread that the request needs is gone, since the response to that, such as a 404, could make a breach look fixed.
 */
export function curlCommand(exchange: Exchange, run: Run): string | undefined {
  const needs = stateNeeded(exchange);
  if (needs === "running-answer" || (needs === "thread" && run.mock)) return undefined;
  const notes = [run.mock && mockNote(exchange, run), needs && `Needs an earlier request: ${EARLIER[needs]}`];
  // The command `:` does nothing. A comment would be taken for arguments by an interactive zsh.
  const before = notes.flatMap((note) => (note ? `: ${quote(note)}` : []));
  return [...before, curlAlone(exchange, run)].join("; ");
}

function curlAlone({ request, intent }: Exchange, run: Run): string {
  const certificate = [...passOn(run, "--cert"), ...passOn(run, "--cert-key", "--key")];
  const words = ["curl", "-isSgN", ...certificate, "-X", quote(request.method), quote(request.url)];
  for (const [name, value] of Object.entries(request.headers)) {
    if (name === "x-api-key") words.push("-H", keyHeader(intent.key));
    else if (run.headerNames.includes(name)) words.push("-H", headerFromVariable(name));
    else if (name !== "user-agent") words.push("-H", quote(`${name}: ${value}`));
    if (name === "accept-encoding") words.push("--compressed");
  }
  const { body } = request;
  if (body === undefined) return words.join(" ");
  const writer = bodyWriter(body);
  return writer
    ? `${writer} | ${words.join(" ")} --data-binary @-`
    : `${words.join(" ")} --data-binary ${quote(body)}`;
}

/** For a body that cannot be an argument: an unprintable one, or a long question, whose filler is made on the spot. */
function bodyWriter(body: string): string | undefined {
  for (const filler of Object.values(FILLERS)) {
    const [start, end] = [body.indexOf(filler), body.lastIndexOf(filler) + filler.length];
    const times = (end - start) / filler.length;
    if (start < 0 || times <= 10 || body.slice(start, end) !== filler.repeat(times)) continue;
    const repeated = `yes ${quote(filler)} | head -n ${times} | tr -d '\\n'`;
    return `{ ${print(body.slice(0, start))}; ${repeated}; ${print(body.slice(end))}; }`;
  }
  return body.search(UNPRINTABLE) >= 0 || body.startsWith("@") ? print(body) : undefined;
}
