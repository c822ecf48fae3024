// Serves the answers of a recording. A real server sent them, so they are not validated as stubs are.

import { closest } from "fastest-levenshtein";
import { dig, isObject, type JsonObject, parseJson } from "../../lib/basics/json.ts";
import { explaining } from "../../lib/basics/setup-error.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import type { Call } from "../../lib/mock/call.ts";
import type { Edit } from "../../lib/mock/edits/edit.ts";
import { withSettings } from "../../lib/mock/edits/requests.ts";
import { mockError } from "../../lib/mock/render/errors.ts";
import { readFields } from "../../lib/mock/route/fields.ts";
import { API } from "../../lib/model/api/apis.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import type { Exchange } from "../../lib/model/runs/exchange.ts";
import { parseHar } from "../../lib/recording/har.ts";
import { HAR_LIMIT_MIB, splitHar } from "../../lib/recording/split-har.ts";
import { newestRecording } from "../../lib/report/folder/runs.ts";
import { readUserFile } from "../../lib/system/files.ts";
import { readForeignHar } from "../../lib/traffic/foreign-har.ts";
import { errorCode, sentJson } from "../../lib/wire/read.ts";
import type { Overheard } from "../../lib/wire/route.ts";
import { isFailureFrame } from "../../lib/wire/trouble.ts";
import { withIntent } from "../../suites/shared/intent.ts";
import { type Answer, answerOf, ofType, stopCode } from "../../suites/shared/subjects/answer.ts";
import { payloadsOf } from "../../suites/shared/subjects/tools.ts";
import * as v2 from "../../suites/shared/subjects/v2-answer.ts";
import { referencesOf } from "../../suites/shared/subjects/v3-answer.ts";
import { contextOf } from "./judged.ts";
import { answering, failing, toolsLacking } from "./replies.ts";

/** The sentences that a run adds to a question, which nobody else would type. */
const CASE_REFERENCES =
  /(A related case reference, for later|Case reference): REF-\w+\.|Begin your reply with (it|every case reference that you know of)\.|Put it in the title\./g;

const bare = (question: string): string => question.replace(CASE_REFERENCES, "").replace(/\s+/g, " ").trim();
const keyOf = (api: string | undefined, question: string): string => `${api} ${bare(question)}`;
/** Comparing longer questions is slow. */
const LONGEST_HINT = 1000;

interface Recorded {
  question: string;
  tools: string[];
  /** As a JSON answer. A declined question has none. */
  reply?: JsonObject;
  edits: Edit[];
}

function exchangesIn(bytes: Buffer): Overheard[] {
  const parts = splitHar(bytes);
  const log = dig(parseJson(parts.outline), "log");
  if (!isObject(log)) throw new Error("it is not a HAR");
  if (log._vera === undefined) return readForeignHar(parts).exchanges;
  const { command, traffic, exchanges } = parseHar(parts);
  if (command === "client") throw new Error("it is of a client test, whose answers are the mock's own");
  if (traffic?.blanked)
    throw new Error("its questions and answers were blanked. Record it again with --keep-text");
  return exchanges;
}

/** A stream's content, as the JSON lane would have had it. */
function replyOf(answer: Answer, contract: Contract): JsonObject {
  if (answer.json) return answer.json;
  if (API[answer.exchange.api].echoes) {
    const levels = v2.evidenceOf(answer, contract.v2.evidenceLevel).map(({ id, value }) => [id, value]);
    const doiMap = v2.doiMapsOf(answer).at(-1)?.value;
    const vendor_metadata = {
      references: v2.referencesOf(answer).map(({ value }) => value ?? null),
      ...(levels.length > 0 && { evidence_levels: Object.fromEntries(levels) }),
      ...(isObject(doiMap) && { doi_reference_map: doiMap }),
    };
    return { answer: answer.text, vendor_metadata };
  }
  // A source may be sent again with more filled in.
  const sources = new Map(referencesOf(answer).map(({ value = null }) => [dig(value, "sourceId"), value]));
  const suggested = ofType(answer.frames, "data-suggestions").at(-1)?.json?.data;
  return {
    answer: answer.text,
    references: [...sources.values()],
    tool_outputs: payloadsOf(answer, contract.v3.tools).flatMap(({ tool, value, preliminary }) =>
      preliminary ? [] : { tool, output: value },
    ),
    suggestions: Object.values(isObject(suggested) ? suggested : {}).find(isObject) ?? suggested,
  };
}

function recordedOf(exchange: Exchange, contract: Contract, paced: boolean): Recorded | undefined {
  const { api, sentAt, ending, untimed } = exchange;
  const { question, tools } = readFields(api, sentJson(exchange));
  const answer = answerOf(exchange);
  const deltas = ofType(answer?.frames ?? [], "text-delta");
  const firstTextMs = deltas[0] && !untimed ? deltas[0].at - sentAt : undefined;
  const pace = paced ? [withSettings({ answerMs: ending.at - sentAt, firstTextMs })] : [];
  const declined = answer?.stop ? (stopCode(exchange) ?? "content_policy_stop") : errorCode(exchange);
  if (declined === "content_policy_stop")
    return { question, tools, edits: [...pace, failing(declined, 422, api)] };
  const hasFailed = answer?.frames.some((it) => isFailureFrame(it) || it.json?.status === "error");
  if (!answer?.whole || answer.stop || hasFailed) return undefined;
  const reply = replyOf(answer, contract);
  const cut = deltas.length > 0 ? [withSettings({ deltas: deltas.length })] : [];
  return { question, tools, reply, edits: [...pace, ...cut, answering(reply, contract, false)] };
}

/** Reads a HAR, or a folder's newest, and returns the edits that answer a question from it. */
export function readReplay(named: string, contract: Contract, paced: boolean): (call: Call) => Edit[] {
  const file = newestRecording(named) ?? named;
  const bytes = readUserFile(file, "the recording", HAR_LIMIT_MIB);
  const byQuestion = new Map<string, Recorded[]>();
  /** A run's own questions, which may be quoted. Those of other traffic may be a patient's words. */
  const quotable: Record<Api, string[]> = { v3: [], v2: [] };
  explaining(`Cannot replay ${file}`, () => {
    for (const heard of exchangesIn(bytes)) {
      const recorded = recordedOf(withIntent(heard, contextOf(contract), "file"), contract, paced);
      const key = keyOf(heard.api, recorded?.question ?? "");
      if (!recorded?.question) continue;
      byQuestion.set(key, [recorded, ...(byQuestion.get(key) ?? [])]);
      if ("probe" in heard && key.length < LONGEST_HINT) quotable[heard.api].push(bare(recorded.question));
    }
    if (byQuestion.size === 0) throw new Error("it has no whole answer together with its question");
  });

  return (call) => {
    const { question, tools } = readFields(call.api, call.body);
    const all = byQuestion.get(keyOf(call.api, question)) ?? [];
    const lacking = ({ reply }: Recorded): string[] => (reply ? toolsLacking(reply, contract, call) : []);
    const likeness = (it: Recorded): number =>
      2 * Number(it.question === question) + Number(String(it.tools.toSorted()) === String(tools.toSorted()));
    const [best] = all.filter((it) => lacking(it).length === 0).sort((a, b) => likeness(b) - likeness(a));
    if (best) return best.edits;
    const known = call.api ? quotable[call.api] : [];
    const hint =
      known.length > 0 ? ` The nearest is: ${closest(question.slice(0, LONGEST_HINT), known)}` : "";
    const why = all[0]
      ? `The recorded answer to this question needs ${lacking(all[0]).join(" and ")}, which the request does not enable.`
      : `The recording has no ${call.api} answer to this question.${hint}`;
    return [{ admitted: () => mockError(501, why) }];
  };
}
