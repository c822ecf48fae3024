import { API } from "../../../lib/model/apis.ts";
import type { Case, Evidence, Subject } from "../../../lib/model/check.ts";
import { check, Subjects } from "../../../lib/model/check.ts";
import { codeWordsIn } from "../../../lib/model/code-words.ts";
import type { Exchange } from "../../../lib/model/exchange.ts";
import { isPaid } from "../../../lib/model/exchange.ts";
import type { Glob, ProbeId } from "../../../lib/model/ids.ts";
import { dig } from "../../../lib/model/json.ts";
import type { Breach, Outcome } from "../../../lib/model/outcome.ts";
import { unseen } from "../../../lib/model/outcome.ts";
import type { Api } from "../../../lib/model/terms.ts";
import type { Catalogue } from "../../../lib/run/probe.ts";
import { isDelta } from "../../../lib/wire/deltas.ts";
import { laneOf, once, responseText, sentJson } from "../../../lib/wire/read.ts";
import { troubleOf } from "../../../lib/wire/trouble.ts";
import { toolOfTurn } from "../../../lib/wire/turn.ts";
import type { Answer } from "../../subjects/answer.ts";
import { answerOf, realAnswers, replayOf } from "../../subjects/answer.ts";
import { BOTH_LANES } from "../../subjects/cases.ts";
import { posts } from "../../subjects/reply.ts";
import { isSameCaller, threadNamedBy } from "../../subjects/threads.ts";
import { LANE_NAMES } from "../../walks/steps.ts";

// What reached the model, as its code words show.

/** The code words that an answer quotes, in its text or anywhere else. Deltas can cut a word, so they are joined first. */
export const quotedBy = once((exchange: Exchange): string[] => {
  const answer = answerOf(exchange) ?? replayOf(exchange);
  const rest = answer?.stream
    ? answer.frames.filter((it) => !isDelta(it)).map(({ data }) => data)
    : [responseText(exchange)];
  return codeWordsIn([answer?.text, ...rest].join(" "));
});

const sentIn = (exchange: Exchange, field: string): string[] =>
  codeWordsIn(JSON.stringify(dig(sentJson(exchange), field) ?? ""));
const wordsOf = (exchange: Exchange): string[] => [
  ...sentIn(exchange, "question"),
  ...sentIn(exchange, "context"),
];

/** Past these, a word is a kind of its own, so that shorter conversations do not clear a server that cuts long ones. */
const [LONG_QUESTION, RECENT_TURNS] = [5000, 3];
const isLong = (exchange: Exchange): boolean =>
  String(dig(sentJson(exchange), "question")).length > LONG_QUESTION;

/** A word that a question asked for, and how it should have reached the model. */
interface Owed extends Subject {
  word: string;
  from: string;
}

function owedBy({ exchange, lane, sent }: Answer, evidence: Evidence): Owed[] {
  const owed = (words: string[], variant: string, from = variant): Owed[] =>
    words.map((word) => ({ exchange, lane, variant, word, from }));
  // A model that quotes nothing may have passed over the instruction, so that neither makes a habit nor clears one.
  if (quotedBy(exchange).length === 0) return owed(sentIn(exchange, "question"), "no code word");
  const form = `context as ${typeof dig(sent, "context") === "string" ? "a string" : "turns"}`;
  const turns = threadNamedBy(exchange, evidence)?.turns ?? [];
  const earlier = turns.filter(
    (it) =>
      it.ending.at <= exchange.sentAt &&
      isSameCaller(it, exchange) &&
      isPaid(it) &&
      !troubleOf(it) &&
      toolOfTurn(it) !== "stop",
  );
  const describe = (turn: Exchange): string =>
    `an earlier turn (${[LANE_NAMES[laneOf(turn)], turn.intent.tool, turn.intent.step === "drop" && "dropped"].filter(Boolean).join(", ")})`;
  return [
    ...owed(
      sentIn(exchange, "question"),
      isLong(exchange) ? "the end of a long question" : "the question itself",
    ),
    ...earlier.filter(isLong).flatMap((turn) => owed(wordsOf(turn), "the end of a long earlier turn")),
    ...earlier.slice(0, -RECENT_TURNS).flatMap((turn) => owed(wordsOf(turn), "a turn far back")),
    ...sentIn(exchange, "context").flatMap((word, at, all) =>
      owed([word], form, `${form}, ${at + 1} of ${all.length}`),
    ),
    ...earlier.flatMap((turn) =>
      owed(wordsOf(turn), describe(turn), `turn ${turns.indexOf(turn) + 1}, ${describe(turn)}`),
    ),
    // A thread that is freed before its last turn is saved loses that turn, whatever kind it was.
    ...earlier.slice(-1).flatMap((turn) => owed(wordsOf(turn), "the turn just before")),
  ];
}

const quotesItsOwn = once((evidence: Evidence): boolean =>
  realAnswers
    .in(evidence)
    .some(({ exchange }) => sentIn(exchange, "question").some((word) => quotedBy(exchange).includes(word))),
);

const owedWords = new Subjects(
  "code word",
  "no answer that asked for earlier code words came whole",
  (evidence) =>
    realAnswers.in(evidence).flatMap((answer) => (answer.intent.recalls ? owedBy(answer, evidence) : [])),
);

const IGNORED = "the target does not quote the code words of its questions";

function leaks(exchange: Exchange, evidence: Evidence): Outcome {
  const thread = threadNamedBy(exchange, evidence);
  if (!thread && isPaid(exchange) && API[exchange.api].threads && dig(sentJson(exchange), "thread_id"))
    return unseen("the thread began before the recording");
  const given = [exchange, ...(thread?.turns ?? []).filter((it) => isSameCaller(it, exchange))].flatMap(
    wordsOf,
  );
  const breaches = quotedBy(exchange)
    .filter((word) => !given.includes(word))
    .map((word): Breach => {
      const source = evidence.find((it) => wordsOf(it).includes(word));
      const from = source ? `"${source.intent.label}"` : "a request outside this API's recording";
      const ownCaller = source !== undefined && isSameCaller(source, exchange);
      if (thread && ownCaller && threadNamedBy(source, evidence) === thread) {
        const message = `it quotes ${word} from ${from}, which got ${source.response?.status} and so is no turn of the thread`;
        return { path: "a rejected request", message, soft: true, impact: "major" };
      }
      const path = source && !ownCaller ? "another caller" : "another conversation";
      return { path, got: word, message: `it quotes ${word}, which belongs to ${path}: ${from}` };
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
    (it) => isPaid(it) && it.sentAt < exchange.ending.at && wordsOf(it).length > 0 && !own(it),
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

export function memory(api: Api, source: string, probes: Glob<ProbeId>[]): Partial<Catalogue> {
  const { threads } = API[api];
  return {
    checks: [
      check({
        id: `${api}.memory.kept`,
        level: "MUST",
        statement: `${threads ? "Each earlier turn of a thread" : "All of context, in either form,"} reaches the model, as does the whole question`,
        source,
        probes,
        slip: true,
        over: owedWords,
        cases: BOTH_LANES,
        test({ exchange, word, from }, evidence) {
          const quoted = quotedBy(exchange);
          if (quoted.length === 0 && quotesItsOwn(evidence))
            return {
              soft: true,
              message: "asked for every code word, it has none, though other answers quote theirs",
            };
          if (quoted.length === 0 || !(quotesItsOwn(evidence) || sentIn(exchange, "question").includes(word)))
            return unseen(IGNORED);
          return quoted.includes(word)
            ? undefined
            : {
                expected: word,
                got: quoted.join(", "),
                message: `asked for every code word, it lacks that of ${from}`,
              };
        },
      }),

      check({
        id: `${api}.memory.private`,
        level: "MUST",
        impact: "critical",
        statement: `No answer knows anything of another conversation${threads ? " or another partner" : ""}`,
        source,
        probes,
        over: posts.where(({ ok, exchange }) => ok || quotedBy(exchange).length > 0, "no answer was given"),
        cases: threads ? [...CROSSINGS, ...IN_THREADS] : CROSSINGS,
        test: ({ exchange }, evidence) => leaks(exchange, evidence),
      }),
    ],
  };
}
