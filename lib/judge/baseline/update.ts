import { existsSync, realpathSync } from "node:fs";
import { isMap, isNode, isSeq, type Node, visit, YAMLSeq } from "yaml";
import { writeWhole } from "../../system/files.ts";
import { type Judged, summed } from "../fixed.ts";
import { excuse, fixedTwins, isExcusable, nowPasses } from "./apply.ts";
import { BASELINE_VERSION, type Baseline, type Entry } from "./file.ts";

/** How long a new entry excuses a critical failure, unless a person moves its date. */
const CRITICAL_DAYS = 14;

/**
 * Adds an entry for each failure that has none, and drops those whose cases held. An expired entry
 * is left for a person to renew. Returns the entries that the file now has.
 */
export function updateBaseline(
  baseline: Baseline,
  results: Judged[],
  today: string,
  ranToEnd: boolean,
): Entry[] {
  const { document, entries } = baseline;
  const reason = `Not triaged yet; first seen ${today}.`;
  const expires = new Date(Date.parse(today) + CRITICAL_DAYS * 86_400_000).toISOString().slice(0, 10);
  const added = excuse(entries, excuse(entries, results).map(onAnyNight)).flatMap((result) => {
    const until = result.impact === "critical" && { expires };
    return result.findings
      .filter((finding) => isExcusable(finding, result) && !finding.excusedBy)
      .map(
        (finding): Entry => ({ check: result.id, ...finding.place, case: finding.case, reason, ...until }),
      );
  });
  const gone = entries.map((entry) => nowPasses(entry, results, ranToEnd));

  // The comments of whatever is taken out move to the end of the file.
  const keepComments = (node: unknown, about = ""): void => {
    const comments = isNode(node) ? commentsIn(node).map((text) => about + text) : [];
    document.comment = [document.comment ?? [], comments].flat().join("\n") || null;
  };
  if (!isMap(document.contents)) {
    keepComments(document.contents);
    document.contents = document.createNode({});
  }
  if (!document.has("version") || added.length > 0) document.set("version", BASELINE_VERSION);
  const written = document.get("known", true);
  if (!isSeq(written)) keepComments(written);
  const known = isSeq(written) ? written : new YAMLSeq();
  for (const [at, entry] of entries.entries()) {
    if (gone[at]) keepComments(known.items[at], ` ${entry.check}, now removed:`);
  }
  known.items = [...known.items.filter((_, at) => !gone[at]), ...added.map((it) => document.createNode(it))];
  known.flow = false;
  document.set("known", known);

  // A baseline may be a link to a file that several projects share.
  const file = existsSync(baseline.file) ? realpathSync(baseline.file) : baseline.file;
  writeWhole(file, document.toString({ lineWidth: 0 }).replace(/\r?\n/g, baseline.lineEnd));
  return [...entries.filter((_, at) => !gone[at]), ...added];
}

/**
 * Widens a new failure to what any run could show, so that its entry holds on later nights. It drops what only a seeded
 * walk found. It adds each kind of answer that always slipped, because a run stops asking again at the first kind that
 * becomes a habit.
 */
function onAnyNight(result: Judged): Judged {
  if (result.status !== "fail" || result.excused) return result;
  const sightings = result.sightings
    .filter((it) => fixedTwins(it, result).length === 0)
    .map((it) => (it.unsettled ? { ...it, status: "fail" as const } : it));
  return summed({ ...result, sightings });
}

function commentsIn(root: Node): string[] {
  const comments: string[] = [];
  visit(root, {
    Node(_, { commentBefore, comment }) {
      comments.push(...[commentBefore, comment].filter((text) => typeof text === "string"));
    },
  });
  return comments;
}
