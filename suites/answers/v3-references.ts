import { dig, isObject, type Json, pointer } from "../../lib/basics/json.ts";
import { LANE_NAMES } from "../../lib/model/api/terms.ts";
import { breachAt, unseen } from "../../lib/model/checks/outcome.ts";
import { quoted } from "../../lib/model/checks/quote.ts";
import { HABIT } from "../../lib/run/slips.ts";
import { type Answer, answers, memberOf, ofType, type Part, realAnswers } from "../shared/subjects/answer.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { breachesOf, breachIn, unexpectedGaps } from "../shared/subjects/fields.ts";
import { citations, hasReadableReferences, references, referencesOf } from "../shared/subjects/v3-answer.ts";
import { guide, reference, type Section, withUsual } from "../shared/topic.ts";
import { type Described, sourceChecks } from "./sources.ts";

const source = reference("v3", "schema AgentReference");
const { must, should } = withUsual({ source, probes: ["v3.ask.*"] });

const fieldsOf = ({ value }: Part): string[] => (isObject(value) ? Object.keys(value) : []);

/** To the AI SDK, a data frame replaces an earlier one with the same id. */
function standingReferences(answer: Answer): Part[] {
  const isReplaced = (number = 0): boolean => {
    const id = answer.frames[number - 1]?.json?.id;
    return (
      id !== undefined &&
      ofType(answer.standing, "data-sources").some((it) => it.number > number && it.json?.id === id)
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

export const v3References: Section = ({ contract }) => {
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

  return [
    ...sourceChecks("v3", referencesOf, (answer) =>
      referencesOf(answer).flatMap((it): Described[] => [
        ["DOI", memberOf(it, "doi")],
        ["URL", memberOf(it, "imageUrl")],
      ]),
    ),

    must("v3.references.schema", {
      statement: "Each reference fits its schema",
      over: references,
      cases: BOTH_LANES,
      test: ({ value, path }) => breachesOf(schema, value, ["invalid", "forbidden"], path),
    }),

    must("v3.references.kind-fields", {
      impact: "minor",
      statement:
        "Paper fields are on papers only, imageUrl on figures only; a drug or calculator has just its name",
      source: guide("Reading the deliverable"),
      over: typed,
      cases: BOTH_LANES,
      test: (part) =>
        fieldsOf(part).flatMap((name) => {
          const [field, kind, path] = [fields.get(name), kindOf(part), part.path + pointer([name])];
          const isStray = field ? field["x-kinds"]?.includes(kind) === false : isBare(part);
          const breach = breachAt(path, `must not be on a ${kind} reference`);
          return isStray ? { ...breach, path: `${kind} ${path}` } : [];
        }),
    }),

    should("v3.references.paper-fields", {
      statement: "A paper has title, firstAuthor, journal, year and isGuideline",
      source: guide("Reading the deliverable"),
      slip: true,
      over: typed.where((part) => kindOf(part) === "paper", "no answer cited a paper"),
      cases: BOTH_LANES,
      test: ({ value, path }) => unexpectedGaps(schema, value, path),
    }),

    should("v3.references.extra-fields", {
      statement: "A paper or figure has only documented fields",
      over: typed.where((part) => !isBare(part)),
      cases: BOTH_LANES,
      test: ({ value, path }) => breachesOf(schema, value, ["undocumented"], path),
    }),

    must("v3.references.distinct-ids", {
      statement: "No two different references of an answer share a sourceId",
      over: answers.where(
        (answer) => referencesOf(answer).length > 0 && hasReadableReferences(answer),
        references.none,
      ),
      cases: BOTH_LANES,
      test(answer) {
        const known = new Map<Json | undefined, Json | undefined>();
        for (const part of standingReferences(answer)) {
          const id = dig(part.value, "sourceId");
          if (areTwoSources(known.get(id), part.value))
            return breachIn(part, "/sourceId", "is also the id of a different reference", { unsure: true });
          known.set(id, part.value);
        }
        return undefined;
      },
    }),

    should("v3.references.both-lanes", {
      statement: "Streamed and JSON answers both have citation tags, if either kind does",
      source: reference("v3", "schema AgentChatResponse"),
      over: sourced,
      test(answer, evidence) {
        const cites = ({ text }: Answer): boolean => citations(text).length > 0;
        if (cites(answer)) return undefined;
        const [same = [], other = []] = [true, false].map((it) =>
          sourced.in(evidence).filter(({ lane }) => (lane === answer.lane) === it),
        );
        const lopsided = same.length >= HABIT && !same.some(cites) && other.filter(cites).length >= HABIT;
        return lopsided
          ? `no ${LANE_NAMES[answer.lane]} answer has a citation tag, though the others do`
          : unseen("no answer had a citation tag");
      },
    }),

    must("v3.references.citations", {
      statement:
        "Every cite, figure and calculator index resolves to a reference, and a figure or calculator tag to one of its own kind",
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
          const got = wrong?.[0] ? `a reference of the kind ${quoted(wrong[0])}` : "no reference";
          return wrong
            ? {
                mistake: wrong[0] ? "wrong-type" : "unresolved",
                path: tag,
                got,
                mark: { in: "answer", quote, unsure: true } as const,
                message: `the text has a ${tag} tag with the index ${quoted(index)}, which points to ${got}`,
              }
            : [];
        });
      },
    }),
  ];
};
