import { check } from "../../../lib/model/check.ts";
import type { Glob, ProbeId } from "../../../lib/model/ids.ts";
import { dig, isObject, type Json, pointer } from "../../../lib/model/json.ts";
import { markAt } from "../../../lib/model/mark.ts";
import { unseen } from "../../../lib/model/outcome.ts";
import type { Topic } from "../../../lib/run/probe.ts";
import { HABIT } from "../../../lib/run/slips.ts";
import { type Described, sourceChecks } from "../../common/answers/sources.ts";
import { guide, reference } from "../../common/sources.ts";
import { type Answer, answers, memberOf, ofType, type Part, realAnswers } from "../../subjects/answer.ts";
import { BOTH_LANES } from "../../subjects/cases.ts";
import { breachesOf, excerpt, unexpectedGaps } from "../../subjects/reply.ts";
import { hasReadableReferences, references, referencesOf } from "../../subjects/v3-answer.ts";

const source = reference("v3", "schema AgentReference");
const probes: Glob<ProbeId>[] = ["v3.ask.*"];
const usual = { source, probes };

/** Any tag of the three names that has an index attribute, however it is quoted. */
const TAG =
  /<(cite|figure|calculator)\s(?:[^<>]{0,500}?\s)?index\s*=\s*(?:"([^"<>]*)"|'([^'<>]*)'|([^\s<>/]+))/gi;

/** Each tag's index, and the source ids that it names: a cite's are the numbers before its dashes. */
export function citations(text: string): { tag: string; index: string; ids: string[]; quote: string }[] {
  return [...text.matchAll(TAG)].map(([quote, name = "", ...quoted]) => {
    const [tag, index] = [name.toLowerCase(), quoted.find((value) => value !== undefined) ?? ""];
    if (tag !== "cite") return { quote, tag, index, ids: [index.trim()] };
    // In "5-2,7-1" each part names a source; in "5-2,3" the 3 may be another passage of the first.
    const parts = index.split(",").filter((part, at) => at === 0 || part.includes("-"));
    return { quote, tag, index, ids: parts.map((part) => part.replace(/-.*/s, "").trim()) };
  });
}

const fieldsOf = ({ value }: Part): string[] => (isObject(value) ? Object.keys(value) : []);

/** To the AI SDK, a data frame replaces an earlier one with the same id. */
function standingReferences(answer: Answer): Part[] {
  const isReplaced = (number = 0): boolean => {
    const id = answer.frames[number - 1]?.json?.id;
    return (
      id !== undefined &&
      ofType(answer.frames.slice(number), "data-sources").some(({ json }) => json?.id === id)
    );
  };
  return referencesOf(answer).filter(({ frame }) => !isReplaced(frame));
}

/** One source may be sent again with more filled in, so only values that both have can tell two apart. */
function areTwoSources(one: Json | undefined, other: Json | undefined): boolean {
  return ["kind", "doi", "title"].some((name) => {
    const [a, b] = [one, other].map((it) => dig(it, name));
    return typeof a === "string" && typeof b === "string" && !a.startsWith(b) && !b.startsWith(a);
  });
}

const sourced = realAnswers.where(
  (answer) => answer.text.trim() && referencesOf(answer).length > 0,
  "no answer had both text and references",
);

export const referenceFacts: Topic = ({ contract }) => {
  const schema = contract.v3.reference;
  const fields = new Map(Object.entries(schema.properties ?? {}));
  const kindOf = ({ value }: Part): string => {
    const kind = dig(value, "kind");
    return typeof kind === "object" ? JSON.stringify(kind) : String(kind);
  };
  /** The kinds that tools yield, which have nothing but a name. */
  const isBare = (part: Part): boolean => contract.v3.tools.some((tool) => tool.reference === kindOf(part));
  const typed = references.where(({ value }) =>
    fields.get("kind")?.enum?.includes(dig(value, "kind") ?? null),
  );

  return {
    checks: [
      ...sourceChecks("v3", referencesOf, (answer) =>
        referencesOf(answer).flatMap((it): Described[] => [
          ["DOI", memberOf(it, "doi")],
          ["URL", memberOf(it, "imageUrl")],
        ]),
      ),

      check({
        id: "v3.references.schema",
        level: "MUST",
        statement: "Each reference fits its schema",
        ...usual,
        over: references,
        cases: BOTH_LANES,
        test: ({ value, path }) => breachesOf(schema, value, ["invalid", "forbidden"], path),
      }),

      check({
        id: "v3.references.kind-fields",
        impact: "minor",
        level: "MUST",
        statement:
          "Paper fields are on papers only, imageUrl on figures only; a drug or calculator has just its name",
        source: guide("Reading the deliverable"),
        probes,
        over: typed,
        cases: BOTH_LANES,
        test: (part) =>
          fieldsOf(part)
            .filter((name) =>
              fields.has(name)
                ? fields.get(name)?.["x-kinds"]?.includes(kindOf(part)) === false
                : isBare(part),
            )
            .map((name) => ({ path: part.path + pointer([name]), isKnown: fields.has(name) }))
            .map(({ path, isKnown }) => ({
              leaks: isKnown ? undefined : [path],
              path: `${kindOf(part)} ${path}`,
              mark: markAt(path),
              message: `${path} does not belong on a ${kindOf(part)}`,
            })),
      }),

      check({
        id: "v3.references.paper-fields",
        level: "SHOULD",
        statement: "A paper has title, firstAuthor, journal, year and isGuideline",
        source: guide("Reading the deliverable"),
        probes,
        slip: true,
        over: typed.where((part) => kindOf(part) === "paper", "no answer cited a paper"),
        cases: BOTH_LANES,
        test: ({ value, path }) => unexpectedGaps(schema, value, path),
      }),

      check({
        id: "v3.references.extra-fields",
        level: "SHOULD",
        statement: "A paper or figure has only documented fields",
        ...usual,
        over: typed.where((part) => !isBare(part)),
        cases: BOTH_LANES,
        test: ({ value, path }) => breachesOf(schema, value, ["undocumented"], path),
      }),

      check({
        id: "v3.references.distinct-ids",
        level: "MUST",
        statement: "No two different references of an answer share a sourceId",
        ...usual,
        over: answers.where(
          (answer) => referencesOf(answer).length > 0 && hasReadableReferences(answer),
          references.none,
        ),
        cases: BOTH_LANES,
        test(answer) {
          const known = new Map<Json | undefined, Json | undefined>();
          for (const { value, frame, path } of standingReferences(answer)) {
            const earlier = known.get(dig(value, "sourceId"));
            if (areTwoSources(earlier, value))
              return {
                frame,
                path: `${path}/sourceId`,
                mark: markAt(`${path}/sourceId`, { unsure: true }),
                message: `${path}/sourceId is also the id of a different reference`,
              };
            known.set(dig(value, "sourceId"), value);
          }
          return undefined;
        },
      }),

      check({
        id: "v3.references.both-lanes",
        level: "SHOULD",
        statement: "Answers have citation tags in both lanes, if they do in one",
        source: reference("v3", "schema AgentChatResponse"),
        probes,
        over: sourced,
        test(answer, evidence) {
          const cites = ({ text }: Answer): boolean => citations(text).length > 0;
          if (cites(answer)) return undefined;
          const [same = [], other = []] = [true, false].map((it) =>
            sourced.in(evidence).filter(({ lane }) => (lane === answer.lane) === it),
          );
          const lopsided = same.length >= HABIT && !same.some(cites) && other.filter(cites).length >= HABIT;
          return lopsided
            ? "no answer in this lane has a citation tag, though those in the other do"
            : unseen("no answer had a citation tag");
        },
      }),

      check({
        id: "v3.references.citations",
        level: "MUST",
        statement:
          "Every cite, figure and calculator index resolves to a reference, and a figure or calculator tag to one of its own kind",
        ...usual,
        slip: true,
        over: realAnswers.where(({ text }) => citations(text).length > 0, "no answer had a citation tag"),
        cases: BOTH_LANES,
        test(answer) {
          if (!hasReadableReferences(answer)) return unseen("the references could not be read");
          const kinds = (id: string): string[] =>
            referencesOf(answer)
              .filter(({ value }) => String(dig(value, "sourceId")) === id)
              .map(kindOf);
          return citations(answer.text).flatMap(({ tag, index, ids, quote }) => {
            const wrong = ids
              .map(kinds)
              .find((found) => (tag === "cite" ? found.length === 0 : !found.includes(tag)));
            const got = wrong?.[0] ? `a reference of the kind ${excerpt(wrong[0])}` : "no reference";
            return wrong
              ? {
                  path: tag,
                  got,
                  mark: { in: "answer", quote, unsure: true } as const,
                  message: `the ${tag} index ${excerpt(index)} resolves to ${got}`,
                }
              : [];
          });
        },
      }),
    ],
  };
};
