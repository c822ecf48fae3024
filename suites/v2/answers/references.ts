import { check } from "../../../lib/model/check.ts";
import type { Glob, ProbeId } from "../../../lib/model/ids.ts";
import { dig, items, type Json } from "../../../lib/model/json.ts";
import { type Breach, breachAt, unseen } from "../../../lib/model/outcome.ts";
import type { Topic } from "../../../lib/run/probe.ts";
import { reference } from "../../common/sources.ts";
import { answers, type Part, realAnswers } from "../../subjects/answer.ts";
import { breachesOf } from "../../subjects/reply.ts";
import { evidenceOf, mappedMarkers, referenceListsOf, referencesOf } from "../../subjects/v2-answer.ts";

const probes: Glob<ProbeId>[] = ["v2.ask.*"];
const IDS = ["paperId", "doi", "pmid"];

/** The numbers in `[1]` and `[2, 3]`. A link's text is no marker, nor is a year. */
function markers(text: string): string[] {
  return [...text.matchAll(/\[(\d{1,3}(?:, ?\d{1,3}){0,50})\](?!\()/g)].flatMap(([, list = ""]) =>
    list.split(/, ?/),
  );
}

/** Fields that the reference says are worked out from others, and are not. */
function underived({ value, path }: Part): Breach[] {
  const study = (name: string): Json | undefined => dig(value, "study_characteristics", name);
  const [types, tags] = [items(study("study_types")), items(dig(value, "strength_tags"))];
  const derived: [string, Json | undefined, Json | undefined][] = [
    ["study_characteristics/is_guideline", study("is_guideline"), types.includes("guideline") || undefined],
    ["study_characteristics/randomized", study("randomized"), types.includes("rct")],
    ["study_characteristics/multicenter", study("multicenter"), tags.includes("multicenter")],
    ["strength_factors", dig(value, "strength_factors"), tags],
  ];
  return derived
    .filter(
      ([, found, due]) => found != null && due !== undefined && JSON.stringify(found) !== JSON.stringify(due),
    )
    .map(([name]) => breachAt(`${path}/${name}`, "disagrees with what it is derived from"));
}

export const references: Topic = ({ contract }) => {
  const { reference: schema, evidenceLevel } = contract.v2;
  const levels = answers.each("evidence level", "no answer had an evidence level", (answer) =>
    evidenceOf(answer, evidenceLevel),
  );
  const source = reference("v2", "schema EvidenceLevel");

  return {
    checks: [
      check({
        id: "v2.references.fields",
        level: "MUST",
        statement:
          "Each reference has the fifteen listed fields; null will do, and doi and pmid may be absent",
        source: reference("v2", "introduction"),
        probes,
        over: answers.each("reference", "no answer had a reference", (answer) => [
          ...referenceListsOf(answer).filter(
            ({ value, lane }) => lane === "streamed" && !Array.isArray(value),
          ),
          ...referencesOf(answer),
        ]),
        test: ({ value, path }) =>
          path === "/data"
            ? { path, message: "/data holds no list of references" }
            : breachesOf(schema, value, ["invalid"], path),
      }),

      check({
        id: "v2.references.evidence-levels",
        level: "MUST",
        statement: "Each value in an evidence map fits EvidenceLevel; in a stream, a further field warns",
        source,
        probes,
        over: levels,
        test: ({ value, path, lane }) => [
          ...breachesOf(evidenceLevel, value, ["invalid", "forbidden"], path),
          ...breachesOf(evidenceLevel, value, lane === "json" ? [] : ["undocumented"], path).map((it) => ({
            ...it,
            soft: true,
          })),
        ],
      }),

      check({
        id: "v2.references.derived-fields",
        level: "SHOULD",
        statement: "An evidence level's derived fields agree with its study types and strength tags",
        source,
        probes,
        over: levels.where(({ value }) => breachesOf(evidenceLevel, value, ["invalid"]).length === 0),
        test: underived,
      }),

      check({
        id: "v2.references.graded-under-each-id",
        level: "MUST",
        statement: "A graded reference is in the evidence map under each of its ids",
        source: reference("v2", "schema VendorMetadata"),
        probes,
        over: realAnswers,
        test(answer) {
          const listed = new Set(evidenceOf(answer, evidenceLevel).map(({ id }) => id));
          const graded = referencesOf(answer)
            .map((part) => ({ part, ids: IDS.filter((name) => dig(part.value, name)) }))
            .map(({ part, ids }) => ({
              part,
              ids,
              missing: ids.filter((name) => !listed.has(String(dig(part.value, name)))),
            }))
            .filter(({ ids, missing }) => missing.length < ids.length);
          if (graded.length === 0) return unseen("no reference was graded");
          return graded.flatMap(({ part, missing }) =>
            missing.map((name) => ({
              frame: part.frame,
              path: name,
              message: `the evidence map lacks ${part.path}/${name}`,
            })),
          );
        },
      }),

      check({
        id: "v2.references.markers",
        level: "SHOULD",
        statement: "Each [n] marker in the answer resolves in the DOI map",
        source: reference("v2", "event data-doi-reference-map"),
        probes,
        over: realAnswers.where(({ text }) => markers(text).length > 0, "no answer had a marker"),
        test(answer) {
          const mapped = mappedMarkers(answer);
          const lost = markers(answer.text).find((marker) => !mapped.has(marker));
          return lost && `[${lost}] is not in the DOI map`;
        },
      }),
    ],
  };
};
