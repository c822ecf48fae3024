import { dig, isObject, items, type Json } from "../../lib/basics/json.ts";
import type { Problem } from "../../lib/contract/validate.ts";
import { type FaultMark, markAt } from "../../lib/model/checks/mark.ts";
import { type Breach, type MistakeKind, unseen } from "../../lib/model/checks/outcome.ts";
import { named, quoted } from "../../lib/model/checks/quote.ts";
import { type Answer, answers, memberOf, type Part, partOf, realAnswers } from "../shared/subjects/answer.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { breachesOf, breachIn, softly } from "../shared/subjects/fields.ts";
import {
  doiMapsOf,
  entriesOf,
  evidenceOf,
  mappedMarkers,
  referenceListsOf,
  referencesOf,
} from "../shared/subjects/v2-answer.ts";
import { reference, type Section, withUsual } from "../shared/topic.ts";
import { type Described, sourceChecks } from "./sources.ts";

const IDS = ["paperId", "doi", "pmid"];

/** The numbers in `[1]` and `[2, 3]`. A link's text is no marker, nor is a year. */
function markers(text: string): string[] {
  return [...text.matchAll(/\[(\d{1,3}(?:, ?\d{1,3}){0,50})\](?!\()/g)].flatMap(([, list = ""]) =>
    list.split(/, ?/),
  );
}

/** Citations as Vera's own client reads them: `[1](https://doi.org/…)`. Any other link is no citation. */
function linkedMarkers(text: string): { marker: string; address: string }[] {
  const links = text.matchAll(
    /\[(\d{1,3})\]\(https:\/\/(?:doi\.org|pubmed\.ncbi\.nlm\.nih\.gov)\/(?=(\S{1,300}))/g,
  );
  return [...links].map(([, marker = "", address = ""]) => ({ marker, address: address.toLowerCase() }));
}

/** Fields that the reference says are worked out from others, and are not. */
function underived(part: Part): Breach[] {
  const { value } = part;
  const study = (name: string): Json | undefined => dig(value, "study_characteristics", name);
  const [types, tags] = [items(study("study_types")), items(dig(value, "strength_tags"))];
  const isGuideline = types.includes("guideline") || /guideline/i.test(String(study("design_label")));
  const derived: [name: string, from: string, found: Json | undefined, due: Json | undefined][] = [
    [
      "study_characteristics/is_guideline",
      "study_types and design_label",
      study("is_guideline"),
      isGuideline || undefined,
    ],
    ["study_characteristics/randomized", "study_types", study("randomized"), types.includes("rct")],
    [
      "study_characteristics/multicenter",
      "strength_tags",
      study("multicenter"),
      tags.includes("multicenter"),
    ],
    ["strength_factors", "strength_tags", dig(value, "strength_factors"), tags],
  ];
  const label = String(study("design_label") ?? "").trim();
  const shown = items(study("design_label_components")).join(" ").toLowerCase();
  const [LABEL, SHOWN] = [
    "/study_characteristics/design_label",
    "/study_characteristics/design_label_components",
  ];
  const onLabel = [
    ...(types.length === 0 && !label
      ? [breachIn(part, LABEL, "is not set, though study_types is empty", { unsure: true })]
      : []),
    ...(shown.includes(label.toLowerCase())
      ? []
      : [breachIn(part, SHOWN, "does not include the value of design_label", { unsure: true })]),
  ];
  const disagreeing = derived
    .filter(
      ([, , found, due]) =>
        found != null && due !== undefined && JSON.stringify(found) !== JSON.stringify(due),
    )
    .map(([name, from]) =>
      breachIn(part, `/${name}`, `disagrees with ${from}, from which it is derived`, { unsure: true }),
    );
  return [...disagreeing, ...onLabel];
}

/** Only an example gives the fields their types, so another type is no failure. */
const isMistyped = ({ keyword, path }: Problem): boolean => keyword === "type" && path !== "";

const isEmptyList = (value: Json | undefined): boolean => Array.isArray(value) && value.length === 0;

/** In the JSON lane, the schema says where the list is. */
function misplaced({ value, path, frame }: Part): Breach[] {
  if (frame === undefined) return [];
  const atData = (mistake: MistakeKind, message: string, mark: FaultMark): Breach[] => [
    { mistake, frame, path: "/data", message, mark },
  ];
  if (!Array.isArray(value))
    return atData("wrong-type", "the field /data holds no list of references", markAt(path));
  const message = "the references are not under data, where Vera's sample client reads them";
  return path.startsWith("/data") ? [] : atData("suspected", message, markAt("/data", { required: true }));
}

/** The values that the reference describes as more than strings. */
function described(answer: Answer): Described[] {
  const vendor = (name: string): Part =>
    partOf(answer, dig(answer.json, "vendor_metadata", name), `/vendor_metadata/${name}`);
  const links = doiMapsOf(answer).flatMap((map) => entriesOf(memberOf(map, "referenceMap")));
  return [
    ...["thread_id", "message_id"].map((name): Described => ["UUID", vendor(name)]),
    ...referencesOf(answer).map((it): Described => ["DOI", memberOf(it, "doi")]),
    ...links.map((it): Described => ["URL", it]),
  ];
}

export const v2References: Section = ({ contract }) => {
  const { reference: schema, evidenceLevel } = contract.v2;
  const levels = answers.each("evidence level", "no answer had an evidence level", (answer) =>
    evidenceOf(answer, evidenceLevel),
  );
  const source = reference("v2", "schema EvidenceLevel");
  const { must, should } = withUsual({ source, probes: ["v2.ask.*"] });

  return [
    ...sourceChecks("v2", referencesOf, described),

    must("v2.references.fields", {
      statement:
        "Each reference has the fifteen listed fields; any may be null, and doi and pmid may be absent",
      source: reference("v2", "introduction"),
      slip: "some",
      over: answers.where(
        (answer) => referenceListsOf(answer).some(({ value }) => !isEmptyList(value)),
        "no answer had a reference",
      ),
      cases: BOTH_LANES,
      test: (answer) => [
        ...referenceListsOf(answer).flatMap(misplaced),
        ...referencesOf(answer).flatMap((part) =>
          breachesOf(schema, part.value, ["invalid"], part, (it) => !isMistyped(it)).map((it) => ({
            ...it,
            slip: isObject(part.value),
          })),
        ),
      ],
    }),

    should("v2.references.types", {
      impact: "major",
      statement: "Each field of a reference is null, or has the type that Vera's example gives it",
      source: reference("v2", "response 200, example"),
      over: answers.each("reference", "no answer had a reference", referencesOf),
      cases: BOTH_LANES,
      test: (part) => breachesOf(schema, part.value, ["invalid"], part, isMistyped),
    }),

    must("v2.references.evidence-levels", {
      statement: "Each value in an evidence map fits EvidenceLevel; in a stream, a further field warns",
      over: levels,
      cases: BOTH_LANES,
      test: (level) => [
        ...breachesOf(evidenceLevel, level.value, ["invalid", "forbidden"], level),
        ...(level.lane === "json"
          ? []
          : softly(breachesOf(evidenceLevel, level.value, ["undocumented"], level))),
      ],
    }),

    must("v2.references.derived-fields", {
      impact: "minor",
      statement:
        "An evidence level's design_label, is_guideline, randomized, multicenter and strength_factors agree with the fields that they are derived from",
      over: levels.where(({ value }) => breachesOf(evidenceLevel, value, ["invalid"]).length === 0),
      cases: BOTH_LANES,
      test: underived,
    }),

    must("v2.references.graded-under-each-id", {
      statement: "A graded reference is in the evidence map under each of its ids",
      source: reference("v2", "schema VendorMetadata"),
      over: realAnswers,
      cases: BOTH_LANES,
      test(answer) {
        const listed = new Set(evidenceOf(answer, evidenceLevel).map(({ id }) => id));
        const graded = referencesOf(answer).flatMap((part) => {
          const ids = IDS.filter(
            (name) => dig(part.value, name) && typeof dig(part.value, name) !== "object",
          );
          const missing = ids.filter((name) => !listed.has(String(dig(part.value, name))));
          return missing.length < ids.length ? { part, missing } : [];
        });
        if (graded.length === 0) return unseen("no reference was graded");
        return graded.flatMap(({ part, missing }) =>
          missing.map((name) => ({
            frame: part.frame,
            path: name,
            message: `the evidence map has no entry under the id in ${named(`${part.path}/${name}`)}, though it has one under another id of that reference`,
          })),
        );
      },
    }),

    should("v2.references.markers", {
      statement: "Each [n] marker in the answer resolves in the DOI map, or links to a reference",
      source: reference("v2", "event data-doi-reference-map"),
      slip: true,
      over: realAnswers.where(
        ({ text }) => markers(text).length + linkedMarkers(text).length > 0,
        "no answer had a marker",
      ),
      cases: BOTH_LANES,
      test(answer) {
        const mapped = mappedMarkers(answer);
        const ids = referencesOf(answer).flatMap(({ value }) =>
          IDS.flatMap((name) => dig(value, name) || []),
        );
        const strays = linkedMarkers(answer.text)
          .filter(({ address }) => !ids.some((id) => address.startsWith(String(id).toLowerCase())))
          .map(({ marker }) => marker);
        const lost = [...markers(answer.text), ...strays].find((marker) => !mapped.has(marker));
        return (
          lost && {
            message: `the citation marker ${quoted(`[${lost}]`)} is not in the DOI map`,
            mark: { in: "answer", quote: `[${lost}]`, unsure: true },
          }
        );
      },
    }),
  ];
};
