import { isUtf8 } from "node:buffer";
import type { Contract } from "../../lib/contract/contract.ts";
import { API } from "../../lib/model/api/apis.ts";
import { markAt } from "../../lib/model/checks/mark.ts";
import { inFrame, unseen } from "../../lib/model/checks/outcome.ts";
import type { Frame } from "../../lib/model/runs/exchange.ts";
import { isDelta } from "../../lib/wire/deltas.ts";
import { responseText } from "../../lib/wire/read.ts";
import { type Answer, answers, ofType, realAnswers } from "../shared/subjects/answer.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { callsOf } from "../shared/subjects/v3-answer.ts";
import { reference, type Section, withUsual } from "../shared/topic.ts";

/** U+FFFD, raw or escaped, and what UTF-8 looks like once read as Latin-1 or Windows-1252. */
const DAMAGE = /\uFFFD|\\ufffd|\u00C3[\u00A1-\u00BF]|\u00C2[\u00B0-\u00B7]|\u00E2[\u0080\u0089\u20AC\u2030]/;

const REFERENCE_FRAME = /^data-(sources|references|evidence-levels)$/;

/** A frame's JSON with its characters written out, since a server may escape every one outside ASCII. */
const unescaped = ({ json, data }: Frame): string => (json ? JSON.stringify(json) : data);

/** The first text delta that begins with U+FFFD after one that ends with it. */
function splitCharacter(frames: Frame[]): Frame | undefined {
  const deltas = ofType(frames, "text-delta").filter(({ json }) => json?.delta !== "");
  const textAt = (at: number): string => {
    const delta = deltas[at]?.json?.delta;
    return typeof delta === "string" ? delta : "";
  };
  return deltas.find((_, at) => textAt(at).startsWith("\uFFFD") && textAt(at - 1).endsWith("\uFFFD"));
}

const isValid = ({ stream, exchange }: Answer): boolean =>
  stream ? !stream.badBytes : isUtf8(exchange.response?.body ?? Buffer.of());

/** Whether an answer is of a tool whose result takes the place of text. */
function mayBeEmpty(answer: Answer, { v3 }: Contract): boolean {
  const used = [answer.intent.tool, ...callsOf(answer).map(({ tool }) => tool)];
  return (
    API[answer.exchange.api].entitlements &&
    v3.tools.some((tool) => tool.mayReplaceText && used.includes(tool.id))
  );
}

export const text: Section = ({ contract }, api) => {
  const { must } = withUsual({ source: reference(api, "response 200"), probes: [`${api}.ask.*`] });
  return [
    must(`${api}.answer.utf8`, {
      statement: "An answer is valid UTF-8",
      over: answers.where(({ stream, exchange }) => stream || exchange.ending.kind === "complete"),
      cases: BOTH_LANES,
      test: (answer) =>
        isValid(answer)
          ? undefined
          : {
              frame: answer.stream?.badBytes?.frame,
              message: "the response has bytes that are not UTF-8",
              mark: { in: "text", quote: "\uFFFD" },
            },
    }),

    must(`${api}.answer.text-intact`, {
      statement: "An answer has no broken characters",
      slip: true,
      over: realAnswers.where(isValid),
      cases: BOTH_LANES,
      test({ text, frames, json, exchange }) {
        const split = text.includes("\uFFFD\uFFFD") && splitCharacter(frames);
        if (split) {
          const message =
            "U+FFFD ends one delta and begins the next, so the server decoded each half of a character alone";
          return { ...inFrame(split.number, "cut", message, markAt("/delta")), slip: false };
        }
        const own = frames
          .filter((it) => !isDelta(it) && !REFERENCE_FRAME.test(it.type ?? ""))
          .map(unescaped);
        const rest = json
          ? JSON.stringify({ ...json, references: undefined, vendor_metadata: undefined })
          : own.join();
        const serious = DAMAGE.exec(text) ?? DAMAGE.exec(rest) ?? /\p{Surrogate}/u.exec(text);
        const found = serious ?? DAMAGE.exec(responseText(exchange));
        if (!found) return text.trim() ? undefined : unseen("the answer has no text");
        const what = /\uFFFD|\\u/.test(found[0])
          ? "a replacement character (U+FFFD)"
          : "a wrongly decoded character, as when UTF-8 is read as Latin-1";
        const frame = frames.find((it) => unescaped(it).includes(found[0]))?.number;
        const mark = { in: text.includes(found[0]) ? "answer" : "text", quote: found[0] } as const;
        // Literature databases hold such characters themselves.
        const mistake = serious ? "malformed" : "suspected";
        return inFrame(frame, mistake, `${serious ? "the answer" : "a reference"} has ${what}`, mark);
      },
    }),

    must(`${api}.answer.not-empty`, {
      statement: "An ordinary question gets answer text",
      slip: true,
      over: realAnswers.where(
        (answer) => answer.intent.purpose === "question" && !mayBeEmpty(answer, contract),
      ),
      cases: BOTH_LANES,
      test: ({ text }) => (text.trim() ? undefined : "the answer has no text, and is not a refusal"),
    }),
  ];
};
