// Checks on memory. The case references that an answer quotes show which earlier text reached the model.

import { groupedBy } from "../../lib/basics/grouped.ts";
import { dig, items, type Json } from "../../lib/basics/json.ts";
import { memoize } from "../../lib/basics/memoize.ts";
import { API } from "../../lib/model/api/apis.ts";
import { drugsIn, isPlainFollowUp } from "../../lib/model/api/drugs.ts";
import { type Api, LANE_NAMES } from "../../lib/model/api/terms.ts";
import type { Case, DeclaredCheck, Evidence, Subject } from "../../lib/model/checks/check.ts";
import { type Breach, isBreach, isSoft, type Outcome, unseen } from "../../lib/model/checks/outcome.ts";
import { named } from "../../lib/model/checks/quote.ts";
import { type Exchange, isPaid } from "../../lib/model/runs/exchange.ts";
import { answerText, laneOf, sentJson } from "../../lib/wire/read.ts";
import { cameWhole, troubleOf } from "../../lib/wire/trouble.ts";
import { toolOfTurn } from "../../lib/wire/turn.ts";
import { type Answer, answerOf, realAnswers } from "../shared/subjects/answer.ts";
import {
  CANNOT_REPEAT,
  canRepeat,
  inContext,
  inQuestion,
  isLong,
  quotedBy,
  quotesItsOwn,
  referenceMark,
  referencesSentIn,
  repeatsItsQuestion,
} from "../shared/subjects/case-references.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { posts } from "../shared/subjects/reply.ts";
import { isSameCaller, threadNamedBy } from "../shared/subjects/threads.ts";
import { guide, reference, type Section, withUsual } from "../shared/topic.ts";
import { WALKS } from "./follow-ups.ts";

/**
 * Turns further back than this are counted separately, so that short conversations cannot clear a server that truncates
 * long ones.
 */
const RECENT_TURNS = 3;
/** v2 promises no length for `context`, so a server may drop all but this many of its turns. */
const TURNS_PROMISED = 10;
const AT_ONCE_MS = 1000;

/**
 * A text that should have reached the model. An answer that quotes any one of its case references (`words`) shows that
 * it did.
 */
interface Owed extends Subject {
  words: string[];
  from: string;
  /** Only an earlier question holds these references, or only this one does. */
  onlyIn?: "earlier question" | "own question";
  /** The words are drugs, and the question is a plain follow-up. */
  isPlain?: boolean;
  /** It is further back in a context than the documents promise to read. */
  isFarBack?: boolean;
}

const questionOf = (exchange: Exchange): string => String(dig(sentJson(exchange), "question"));

/** The drugs of the turns before a plain follow-up. */
function drugsOwedBy({ exchange, lane, sent, text }: Answer, evidence: Evidence): Owed[] {
  const turns =
    threadNamedBy(exchange, evidence)?.turns.filter((it) => it.id < exchange.id && cameWhole(it)) ?? [];
  const words = drugsIn(JSON.stringify([dig(sent, "context"), ...turns.map(questionOf)]));
  const from = turns.length > 0 ? "the turn before" : "the context";
  // A server may read one form of context and not the other, so answers to the other form must not clear this one.
  const variants = turns.length > 0 ? ["the whole thread"] : ["the whole context", "a plain follow-up"];
  return text.trim() && words.length > 0
    ? variants.map((variant) => ({ exchange, lane, variant, words, from, isPlain: true }))
    : [];
}

/** Whether a case reference is in the latest turns of a context. */
function isRecent(word: string, context: Json | undefined): boolean {
  const turns = typeof context === "string" ? context.split("\n") : items(context);
  return JSON.stringify(turns.slice(-TURNS_PROMISED)).includes(word);
}

function owedBy({ exchange, lane, sent, text }: Answer, evidence: Evidence): Owed[] {
  const owed = (words: string[], variant: string, from: string, onlyIn?: Owed["onlyIn"]): Owed[] =>
    words.length > 0 ? [{ exchange, lane, variant, words, from, onlyIn }] : [];
  // A model that quotes nothing may have ignored the instruction, so such an answer neither counts towards a habit nor
  // clears one. Stored baselines can name this variant, so it keeps its old name.
  if (quotedBy(exchange).length === 0)
    return text.trim() ? owed(inQuestion(exchange), "no code word", "the question") : [];
  const form = `context as ${typeof dig(sent, "context") === "string" ? "a string" : "turns"}`;
  const turns = threadNamedBy(exchange, evidence)?.turns.filter(({ id }) => id < exchange.id) ?? [];
  const earlier = turns.filter(
    (it) =>
      it.ending.at <= exchange.sentAt &&
      isSameCaller(it, exchange) &&
      isPaid(it) &&
      !troubleOf(it) &&
      toolOfTurn(it) !== "stop",
  );
  // A case reference that another turn also has could reach the model from there, so it proves nothing about this turn.
  const onlyFrom = (turn: Exchange): string[] =>
    inQuestion(turn).filter(
      (word) =>
        ![...turns, exchange].some(
          (it) =>
            it !== turn && [...referencesSentIn(it), ...(it === exchange ? [] : quotedBy(it))].includes(word),
        ),
    );
  return [
    ...(isLong(exchange) ? inQuestion(exchange) : []).flatMap((word) =>
      owed([word], "a long question", "this long question", "own question"),
    ),
    ...inContext(exchange).flatMap((word, at, all) =>
      owed([word], form, `${form} (${at + 1} of ${all.length})`).map((it) => ({
        ...it,
        isFarBack: !isRecent(word, dig(sent, "context")),
      })),
    ),
    ...earlier.flatMap((turn, at) => {
      const how = [LANE_NAMES[laneOf(turn)], turn.intent.tool, turn.intent.step === "drop" && "dropped"]
        .filter(Boolean)
        .join(", ");
      const [words, from, back] = [
        onlyFrom(turn),
        `turn ${turns.indexOf(turn) + 1} (${how})`,
        earlier.length - at,
      ];
      const unquoted = answerOf(turn)?.whole
        ? words.slice(-1).filter((word) => !quotedBy(turn).includes(word))
        : [];
      const question = isLong(turn) ? "the end of a long earlier turn" : "an earlier question";
      return [
        ...owed(words, `an earlier turn (${how})`, from),
        ...owed(back > RECENT_TURNS ? words : [], "a turn far back", from),
        ...owed(back === 1 ? words : [], "the last turn", from),
        // A thread that is freed before its last turn is saved loses that turn, but only for a follow-up sent at once.
        ...owed(exchange.sentAt - turn.ending.at < AT_ONCE_MS ? words : [], "the turn just before", from),
        ...owed(unquoted, question, `the end of the question of ${from}`, "earlier question"),
      ];
    }),
    // These span the variants above, so a server that reads no history at all shows its habit in fewer answers.
    ...owed(inContext(exchange), "the whole context", "the context"),
    ...owed(earlier.flatMap(onlyFrom), "the whole thread", "the earlier turns"),
    // A later answer may have quoted these, so only their absence is telling: it shows that the turn and the quote are both lost.
    ...owed(earlier.slice(0, -1).flatMap(inQuestion), "older turns", "the turns before the last"),
  ];
}

const owedWords = realAnswers
  .where(({ intent }) => intent.recalls)
  .each("earlier text", "no answer that asked for earlier case references came whole", (answer, evidence) =>
    isPlainFollowUp(questionOf(answer.exchange)) ? drugsOwedBy(answer, evidence) : owedBy(answer, evidence),
  );

const cameBack = ({ exchange, words, isPlain }: Owed): boolean =>
  words.some((word) => (isPlain ? drugsIn(answerText(exchange)) : quotedBy(exchange)).includes(word));

function expectDrug(owed: Owed, evidence: Evidence): Outcome {
  const { exchange, words, from } = owed;
  // The follow-up has no case reference, so one in its answer came from the history too.
  if (cameBack(owed) || quotedBy(exchange).length > 0) return undefined;
  const namesItsOwn = ({ exchange: it, text }: Answer): boolean =>
    drugsIn(questionOf(it)).some((drug) => drugsIn(text).includes(drug));
  if (!realAnswers.in(evidence).some(namesItsOwn))
    return unseen("the model does not name the drug of its own question");
  return {
    mistake: "missing",
    slip: owedWords.in(evidence).some((it) => it.isPlain && it.lane === owed.lane && cameBack(it))
      ? "as a habit"
      : true,
    expected: `an answer that names ${words[0]}`,
    got: "one that does not",
    message: `asked to name the drug, the answer does not name ${words[0]}, so ${from} may not have reached the model`,
  };
}

/** Whether the model recalls the same kind of text in one answer and not in another, which no server's rule explains. */
const isErratic = memoize((evidence: Evidence): boolean => {
  const kinds = groupedBy(
    owedWords.in(evidence).filter(({ variant = "" }) => /^(the last turn|context as)/.test(variant)),
    (it) => `${it.lane} ${it.variant} ${it.from}`,
  );
  return [...kinds.values()].some((some) => some.some(cameBack) && !some.every(cameBack));
});

function expectKept(owed: Owed, evidence: Evidence): Outcome {
  if (owed.isPlain) return expectDrug(owed, evidence);
  const outcome = expectReferences(owed, evidence);
  if (!isBreach(outcome)) return outcome;
  // Once a plain follow-up has shown that history arrives, a reference that is left out says more about the model.
  const arrives = owedWords.in(evidence).some((it) => it.isPlain && cameBack(it));
  if (arrives && (isSoft(outcome) || isErratic(evidence)))
    return unseen("the model recalls case references only now and then");
  // An answer with no reference at all adds nothing to a plain follow-up, whichever way that went.
  if (outcome.mistake === "empty" && owedWords.in(evidence).some((it) => it.isPlain)) return unseen(IGNORED);
  const readsContext = owedWords.in(evidence).some((it) => it.exchange === owed.exchange && cameBack(it));
  if (owed.isFarBack && readsContext) return { ...outcome, soft: true, path: "a long context" };
  return arrives ? { ...outcome, slip: "as a habit" } : outcome;
}

function expectReferences(owed: Owed, evidence: Evidence): Outcome {
  const { exchange, words, from, onlyIn } = owed;
  const given = quotedBy(exchange);
  const anyCameBack = (keep: (other: Owed) => boolean): boolean =>
    owedWords.in(evidence).filter(keep).some(cameBack);
  if (given.length === 0)
    return quotesItsOwn(evidence)
      ? {
          mistake: "empty",
          soft: true,
          mark: referenceMark(exchange, evidence, words),
          message:
            "the model was asked for every case reference and gave none, though it quotes them in other answers",
        }
      : unseen(IGNORED);
  if (cameBack(owed))
    return onlyIn !== "own question" || anyCameBack((it) => it.onlyIn !== onlyIn)
      ? undefined
      : unseen("no earlier case reference came back");
  if (!canRepeat(evidence) || !(onlyIn === "own question" || repeatsItsQuestion(exchange)))
    return unseen(CANNOT_REPEAT);
  // A model may ignore every case reference that it was not asked to quote when it was given.
  const isUnsure = onlyIn === "earlier question" && !anyCameBack((it) => it.onlyIn === onlyIn);
  const isTurnLost = (it: Owed): boolean => it.exchange === exchange && !it.onlyIn && !cameBack(it);
  if (isUnsure && owedWords.in(evidence).some(isTurnLost))
    return unseen("a whole turn was lost, and its question with it");
  const lost = words.map(named);
  return {
    mistake: isUnsure ? "suspected" : onlyIn === "own question" ? "cut" : "missing",
    expected: `an answer that quotes ${lost.join(" or ")}, from ${from}`,
    got: `one that quotes only ${given.map(named).join(", ")}`,
    mark: referenceMark(exchange, evidence, words),
    message: `the answer leaves out ${lost[0]}, the case reference from ${from}, so that may not have reached the model`,
  };
}

const IGNORED = "the target does not quote the case references of its questions";

function leaks(exchange: Exchange, evidence: Evidence): Outcome {
  const thread = threadNamedBy(exchange, evidence);
  if (!thread && isPaid(exchange) && API[exchange.api].threads && dig(sentJson(exchange), "thread_id"))
    return unseen("the thread began before the recording");
  const given = [exchange, ...(thread?.turns ?? []).filter((it) => isSameCaller(it, exchange))].flatMap(
    referencesSentIn,
  );
  const foreign = quotedBy(exchange).filter((word) => !given.includes(word));
  const mark = foreign.length > 0 ? referenceMark(exchange, evidence, foreign) : undefined;
  const breaches = foreign.map((word): Breach => {
    const source = evidence.find((it) => referencesSentIn(it).includes(word));
    const from = source ? `"${source.intent.label}"` : "a request outside this API's recording";
    const ownCaller = source !== undefined && isSameCaller(source, exchange);
    if (thread && ownCaller && threadNamedBy(source, evidence) === thread) {
      const message = `it quotes ${named(word)} from ${from}, which got ${source.response?.status} and so is not a turn of the thread`;
      return { path: "a rejected request", message, mark, soft: true, impact: "major" };
    }
    const path = source && !ownCaller ? "another caller" : "another conversation";
    return {
      path,
      mark,
      assumes: thread && "nothing-missing",
      expected: "only the case references of its own conversation",
      got: `also ${named(word)}, from ${from}`,
      message: `it quotes ${named(word)}, which belongs to ${path}: ${from}`,
    };
  });
  if (breaches.length > 0) return breaches;
  if (!quotesItsOwn(evidence)) return unseen(IGNORED);
  return othersBefore(exchange, evidence).length > 0 ? undefined : unseen("there was only one conversation");
}

/** The answered requests of other conversations that had been sent when this one ended: all that could leak into it. */
function othersBefore(exchange: Exchange, evidence: Evidence): Exchange[] {
  const own = (it: Exchange): boolean =>
    it === exchange ||
    [threadNamedBy(exchange, evidence)?.first, exchange].includes(threadNamedBy(it, evidence)?.first ?? it);
  return evidence.filter(
    (it) => isPaid(it) && it.sentAt < exchange.ending.at && referencesSentIn(it).length > 0 && !own(it),
  );
}

function crossedWith(name: string, crosses: (other: Exchange, own: Exchange) => boolean): Case<Subject> {
  return {
    name,
    is: ({ exchange }, evidence) => othersBefore(exchange, evidence).some((it) => crosses(it, exchange)),
  };
}

const CROSSINGS = [
  crossedWith("after another conversation", (other, own) => other.ending.at <= own.sentAt),
  crossedWith("beside another conversation", (other, own) => other.ending.at > own.sentAt),
];

const IN_THREADS: Case<Subject>[] = [
  crossedWith(
    "another thread's question asked again",
    (other, own) => dig(sentJson(other), "question") === dig(sentJson(own), "question"),
  ),
  {
    name: "a thread that another partner has named",
    needs: ["otherPartner"],
    is({ exchange }, evidence) {
      const thread = threadNamedBy(exchange, evidence);
      const visited = (it: Exchange): boolean =>
        it.id < exchange.id &&
        it.intent.purpose === "foreign-thread" &&
        threadNamedBy(it, evidence) === thread;
      return thread && evidence.some(visited);
    },
  },
];

const USUAL: Record<Api, Pick<DeclaredCheck, "source" | "probes">> = {
  v3: { source: guide("Follow-up questions"), probes: [...WALKS, "v3.limits.thread"] },
  v2: { source: reference("v2", "request field context"), probes: ["v2.ask.*"] },
};

export const memory: Section = (_, api) => {
  const { threads } = API[api];
  const { must } = withUsual(USUAL[api]);
  return [
    must(`${api}.memory.kept`, {
      statement: `${threads ? "Each earlier turn of a thread" : "All of context, in either form,"} reaches the model, as does the whole question`,
      slip: true,
      over: owedWords,
      cases: BOTH_LANES,
      test: expectKept,
    }),

    must(`${api}.memory.private`, {
      impact: "critical",
      crossTalk: "always",
      statement: `No answer knows anything of another conversation${threads ? " or another partner" : ""}`,
      over: posts.where(({ ok, exchange }) => ok || quotedBy(exchange).length > 0, "no answer was given"),
      cases: threads ? [...CROSSINGS, ...IN_THREADS] : CROSSINGS,
      test: ({ exchange }, evidence) => leaks(exchange, evidence),
    }),
  ];
};
