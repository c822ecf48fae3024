import { dig, items, type Json, type JsonObject } from "../../lib/basics/json.ts";
import { firstViolation, formatSchema } from "../../lib/contract/formats.ts";
import type { MockAnswer } from "../../lib/mock/content/answer.ts";
import { citations } from "../shared/subjects/v3-answer.ts";
import { reference } from "../shared/topic.ts";
import { type ClientTopic, complaint } from "./client-check.ts";
import { printed } from "./protocol.ts";

/** A citation in an answer, and what a clinician who follows it must be shown. */
interface Cited {
  index: string;
  title: Json | undefined;
  url?: Json;
}

/** v3's tags name a sourceId. v2's markers name an address in the DOI map, which has the paper's DOI or PubMed id. */
function citedIn({ text, references, referenceMap }: MockAnswer): Cited[] {
  const titleOf = (fits: (reference: JsonObject) => boolean): Json | undefined =>
    references.find(fits)?.title;
  if (!referenceMap)
    return citations(text).map(({ index, ids }) => ({
      index,
      title: titleOf((it) => String(it.sourceId) === ids[0]),
    }));
  return Object.entries(referenceMap).map(([index, url]) => ({
    index,
    url,
    title: titleOf(({ doi, pmid }) => [doi, pmid].some((id) => id && String(url).includes(String(id)))),
  }));
}

export const citing: ClientTopic = (api) => [
  {
    name: "citations",
    level: "MUST",
    statement: "Each citation is resolved to its own reference, by id and not by position",
    source: reference(api, "response 200"),
    needs: "citations",
    cases: [{ scenarios: ["shuffled-sources"] }],
    test({ results: [result], posts: [post] }) {
      const reported = result?.citations;
      const violation = firstViolation(formatSchema("client-protocol", "citations"), reported, "citations");
      if (violation)
        return complaint("malformed", "citations as the protocol has them", `a result in which ${violation}`);
      for (const { index, title, url } of post?.answer ? citedIn(post.answer) : []) {
        const found = items(reported).filter((it) => String(dig(it, "index")) === index);
        const isRight = (it: Json): boolean => {
          const [given, address] = [dig(it, "title"), url && dig(it, "url")];
          return Boolean(given ?? address) && (given ?? title) === title && (address ?? url) === url;
        };
        const wrong = found.find((it) => !isRight(it));
        if (found.length > 0 && !wrong) continue;
        const got = wrong ? printed(wrong) : "no such citation";
        return complaint(
          wrong ? "wrong-value" : "missing",
          `index ${index} to be ${JSON.stringify(title)}${url ? ` at ${url}` : ""}`,
          got,
        );
      }
      return undefined;
    },
  },
];
