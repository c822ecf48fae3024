// Checks on reconnecting to an answer: what its owner gets, and that a stranger gets nothing.

import type { Grammar } from "../../lib/contract/grammar.ts";
import { API, hasEnding } from "../../lib/model/api/apis.ts";
import type { Glob, ProbeId } from "../../lib/model/api/ids.ts";
import type { Api, Need } from "../../lib/model/api/terms.ts";
import { THRESHOLDS } from "../../lib/model/api/thresholds.ts";
import type { Case, Evidence } from "../../lib/model/checks/check.ts";
import { CONTENT_TYPE, FRAME_TYPE, STATUS } from "../../lib/model/checks/mark.ts";
import {
  type Breach,
  breach,
  inFrame,
  type Outcome,
  type Premise,
  unseen,
} from "../../lib/model/checks/outcome.ts";
import { assuming } from "../../lib/model/checks/premises.ts";
import { DONE, type Exchange, type Frame, isPaid, type KeyChoice } from "../../lib/model/runs/exchange.ts";
import { streamOf } from "../../lib/wire/read.ts";
import { isFailureFrame, troubleOf } from "../../lib/wire/trouble.ts";
import type { Answer } from "../shared/subjects/answer.ts";
import {
  answerOf,
  answers,
  describeShortEnd,
  framingFault,
  replayOf,
  wholeStreams,
} from "../shared/subjects/answer.ts";
import { quotedBy, referenceMark, referencesSentIn } from "../shared/subjects/case-references.ts";
import { disorder } from "../shared/subjects/order.ts";
import { mismatch, type Reply, repliesTo, statusOf, turnedAway } from "../shared/subjects/reply.ts";
import { isSameCaller, lastTurnBefore, reconnectsTo, wasWritingAfter } from "../shared/subjects/threads.ts";
import { reference, type Section, withUsual } from "../shared/topic.ts";
import { gapIn } from "./resume-gap.ts";

/** The owner's reconnect, and the answer that it was after. */
interface Resume extends Reply {
  turn: Exchange;
  original: Answer | undefined;
  replay: Answer | undefined;
  /** The first connection still delivered text after this response began. */
  running: boolean;
}

const resumes = repliesTo("resume").each(
  "reconnect",
  "no answer could be reconnected to",
  (reply, evidence): Resume[] => {
    const { exchange } = reply;
    const turn = lastTurnBefore(exchange, evidence);
    if (!turn) return [];
    const running = wasWritingAfter(turn, exchange.response?.at ?? 0);
    return [{ ...reply, turn, original: answerOf(turn), replay: replayOf(exchange), running }];
  },
);

/** The other answer whose text a reconnect gave, if any. */
function mistakenFor({ original, replay, exchange, turn }: Resume, evidence: Evidence): Exchange | undefined {
  if (!replay?.text || original?.text.endsWith(replay.text)) return undefined;
  // Only the start of a dropped answer is known. So matching another answer's text counts only if it has that answer's
  // case reference.
  const words = referencesSentIn(turn);
  const marked = quotedBy(exchange).length > 0 && !quotedBy(exchange).some((word) => words.includes(word));
  if (!original?.whole && !marked) return undefined;
  const texts = [
    ...answers.in(evidence).map((it) => ({ turn: it.exchange, text: it.text })),
    ...resumes
      .in(evidence)
      .map((it) => ({ turn: it.turn, text: it.exchange.id < exchange.id ? it.replay?.text : "" })),
  ];
  // The last turn may have been held up on its way. The thread's id then rightly leads to the answer before it.
  const mayBeLatest = (other: Exchange): boolean =>
    reconnectsTo(exchange, other) &&
    other.ending.at > exchange.sentAt &&
    (turn.response?.at ?? 0) > exchange.sentAt;
  return texts.find(
    (it) =>
      it.turn !== turn && it.turn.id < exchange.id && it.text?.endsWith(replay.text) && !mayBeLatest(it.turn),
  )?.turn;
}

/** The breach of a reconnect that quotes another conversation's case reference, where the answer itself did not. */
function leakInto({ exchange, turn }: Resume, evidence: Evidence): Breach | undefined {
  const own = evidence
    .filter((it) => isSameCaller(it, exchange) && reconnectsTo(exchange, it))
    .flatMap(referencesSentIn);
  const foreign = quotedBy(exchange).filter((word) => !own.includes(word) && !quotedBy(turn).includes(word));
  const source = evidence.find((it) => foreign.some((word) => referencesSentIn(it).includes(word)));
  if (!source) return undefined;
  const leaked = referencesSentIn(source).filter((word) => quotedBy(exchange).includes(word));
  return {
    path: "another conversation",
    impact: "critical",
    message: `it quotes the case reference of "${source.intent.label}"`,
    mark: referenceMark(exchange, evidence, leaked),
  };
}

/**
 * Whether a dropped answer must still have been running: the quickest whole answer wrote for over five times as long as
 * the reconnect took.
 */
function cannotBeOver({ turn, exchange }: Resume, evidence: Evidence): boolean {
  const writing = wholeStreams.in(evidence).flatMap(({ frames }) => {
    const [first, last] = [frames.find(isText), frames.findLast(isText)];
    return first && last ? last.at - first.at : [];
  });
  const waited = (exchange.response?.at ?? 0) - turn.ending.at;
  return (
    turn.ending.kind === "hung-up" &&
    !isFinished(turn) &&
    writing.length > 0 &&
    5 * waited < Math.min(...writing)
  );
}

/**
 * v2's reference says that the run id of a JSON answer can be resumed, but not for how long. So only an immediate try
 * counts.
 */
function isOwedAtOnce({ original, turn, exchange }: Resume): boolean {
  const isPrompt = exchange.sentAt - turn.ending.at < THRESHOLDS.lockGraceMs;
  return API[turn.api].resumesJson && original?.lane === "json" && isPrompt;
}

const isText = ({ type }: Frame): boolean => type === "text-delta";
const isFinished = (turn: Exchange): boolean =>
  streamOf(turn)?.frames.some(({ type }) => type === "text-end" || type === "finish") === true;

/** Why a well-formed replay still does not give a client the rest of its answer, if it does not. */
function missingRest({ original, turn }: Resume, { frames, text }: Answer): Outcome {
  const failure = frames.find(isFailureFrame);
  if (failure && !troubleOf(turn))
    return inFrame(
      failure.number,
      "failed",
      `it ends in ${failure.type}, and not with the rest of the answer`,
      FRAME_TYPE,
    );
  if (original?.whole)
    return original.text.endsWith(text)
      ? undefined
      : breach("wrong-value", "its text is not that of the answer");
  const stalled = turn.ending.kind === "hung-up" && !isFinished(turn) && original?.text.endsWith(text);
  return stalled ? breach("empty", "it holds no more text than had come before the drop") : undefined;
}

/**
 * The first frame that a replay has out of order, where its answer's own stream did not. A replay may begin midway, so
 * it owes none of the early frames. The AI SDK's reader still needs each part to be opened.
 */
function outOfOrder({ original, exchange }: Resume, replay: Answer, grammar: Grammar): Breach | undefined {
  return Object.values(grammar)
    .filter(({ frame }) => !frame || (!frame.always && (frame.ends || frame.place === "last")))
    .filter((rule) => !original || disorder(rule, original).length === 0)
    .flatMap((rule) => disorder(rule, replay, !API[exchange.api].sdkStream))
    .at(0);
}

/** A thread's id leads to its latest answer, which is surely the one that was seen only while that is running. */
function premiseOf({ exchange, running }: Resume): Premise {
  return API[exchange.api].threads && !running ? "nothing-missing" : "known-key";
}

function expectFound(reply: Resume, evidence: Evidence): Outcome {
  const leak = leakInto(reply, evidence);
  if (leak) return leak;
  const other = mistakenFor(reply, evidence);
  if (other) return { path: "another answer", message: `it gives the answer to "${other.intent.label}"` };
  const gap = reply.replay && gapIn(reply.turn, reply.replay, evidence);
  if (gap) return gap;
  if (isOwedAtOnce(reply))
    return [404, 405].includes(reply.status)
      ? {
          ...turnedAway(reply, "a stream or 204", ", for the run id of a JSON answer"),
          path: "a JSON answer",
        }
      : undefined;
  if (!reply.running)
    return unseen(
      "no reconnect got its reply while an answer was running; the answers may have ended too quickly",
    );
  return reply.ok ? undefined : turnedAway(reply, "a stream", ", while the answer was still being made");
}

function expectRest(resume: Resume, evidence: Evidence, grammar: Grammar): Outcome {
  const { exchange, status, replay, running, original } = resume;
  const nothing =
    status === 204 ||
    status === 404 ||
    (replay?.frames.every(({ type }) => type === DONE) && exchange.ending.kind === "complete");
  if (nothing || (running && replay?.text === "" && original?.text)) {
    const got = replay ? "a stream with none of the answer" : statusOf(resume);
    const mark = replay ? undefined : STATUS;
    if (!running && !cannotBeOver(resume, evidence))
      return unseen("the answer may have ended before the reconnect");
    const when = running
      ? "while the answer was still being made"
      : "just after a drop, as if that had ended the answer";
    return { mistake: "empty", got, mark, message: `got ${got} ${when}` };
  }
  if (exchange.ending.kind === "hung-up" && original?.whole && !running)
    return breach("late", "the answer was over, and the stream did not end");
  if (["limit", "hung-up"].includes(exchange.ending.kind))
    return unseen("the stream was not read to its end");
  if (!replay?.stream || resume.mediaType !== "text/event-stream")
    return {
      ...mismatch(resume, "an event stream"),
      mistake: status === 200 ? "wrong-type" : "wrong-status",
      mark: status === 200 ? CONTENT_TYPE : STATUS,
    };
  const fault = framingFault(replay.stream);
  if (fault) return { ...fault, mistake: "malformed" };
  return hasEnding(exchange.api, replay.frames)
    ? (missingRest(resume, replay) ?? outOfOrder(resume, replay, grammar))
    : breach("cut", describeShortEnd(exchange, replay.stream), { in: "ending" });
}

/** A stranger's reconnect tries this case only if it was sent while the answer was running. */
function duringAnswer(name: string, keys: KeyChoice[], needs?: Need[]): Case<Reply> {
  const isOpen = (turn: Exchange, reconnect: Exchange): boolean =>
    isPaid(turn) &&
    turn.id < reconnect.id &&
    reconnect.sentAt < turn.ending.at &&
    reconnectsTo(reconnect, turn);
  return {
    name,
    needs,
    is: ({ exchange, intent }, evidence) =>
      keys.includes(intent.key) && evidence.some((it) => isOpen(it, exchange)),
  };
}

const namesAnAnswer = (reconnect: Exchange, evidence: Evidence): boolean =>
  evidence.some((it) => isPaid(it) && reconnectsTo(reconnect, it));

const STRANGERS: Case<Reply>[] = [
  duringAnswer("nobody", ["none"]),
  duringAnswer("a wrong key", ["wrong"]),
  duringAnswer("another partner", ["otherPartner", "main"], ["otherPartner"]),
  { name: "an unknown id", is: ({ exchange }, evidence) => !namesAnAnswer(exchange, evidence) },
];

const RECONNECTING: Record<Api, Glob<ProbeId>[]> = { v3: ["v3.ask.*"], v2: ["v2.ask.plain", "v2.ask.turns"] };

/** The documents promise the reconnect routes but do not specify them, so a malformed replay only warns. */
export const resume: Section = ({ contract }, api) => {
  const { must, should } = withUsual({ source: reference(api, "introduction"), probes: RECONNECTING[api] });

  return [
    must(`${api}.resume.found`, {
      statement: "Reconnecting to a running answer gives that answer and no other, with no gap in the text",
      over: resumes,
      test: (reply, evidence) => assuming(premiseOf(reply), expectFound(reply, evidence)),
    }),

    should(`${api}.resume.stream`, {
      impact: "major",
      statement:
        "A reconnect gives a well-formed stream with the rest of the answer, or 204 once that is over",
      yieldsTo: [`${api}.resume.found`],
      over: resumes,
      test: (reply, evidence) => assuming(premiseOf(reply), expectRest(reply, evidence, contract[api].order)),
    }),

    must(`${api}.resume.private`, {
      impact: "critical",
      statement:
        "A reconnect gives no stream without a key or to another partner; a stream for an unknown id warns",
      probes: [`${api}.ask.plain`],
      over: repliesTo("resume-as-stranger").each(
        "request",
        "no stranger's reconnect got a response",
        (it) => [{ ...it, variant: it.intent.label }],
      ),
      cases: STRANGERS,
      test({ exchange }, evidence) {
        if (!streamOf(exchange) && quotedBy(exchange).length > 0)
          return breach("unexpected", "got a body that quotes the conversation", {
            in: "text",
            quote: quotedBy(exchange)[0],
          });
        const served = streamOf(exchange)?.frames.some(({ type }) => type !== "error" && type !== DONE);
        if (!served) return undefined;
        const got = breach("accepted", "got a stream", STATUS);
        return namesAnAnswer(exchange, evidence) ? got : { ...got, mistake: "suspected", impact: "minor" };
      },
    }),
  ];
};
