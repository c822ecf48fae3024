import { existsSync, realpathSync } from "node:fs";
import { type Document, isMap, isNode, isSeq, type Node, visit, YAMLSeq } from "yaml";
import { day } from "../../basics/text.ts";
import type { Finding } from "../../model/reports/finding.ts";
import type { Result } from "../../model/reports/report.ts";
import { writeWhole } from "../../system/files.ts";
import type { Judged } from "../judge.ts";
import { isExcusable, isGone } from "./apply.ts";
import { BASELINE_VERSION, type Baseline, type Entry } from "./file.ts";

/** How long a new entry excuses a critical or an intermittent failure, unless a person moves its date. */
const DAYS = 14;

/** The entry that excuses a finding. */
export function entryFor({ id, topic }: Result, finding: Finding, today: string): Entry {
  const { mistake, path, impact, conditions } = finding;
  const reason = `Not triaged yet; first seen ${today}.`;
  // Drift is accepted for good, wherever it shows.
  if (topic === "drift") return { check: id, mistake, path, impact, reason };
  const { tools, lanes, turn } = conditions;
  const { intermittent } = finding;
  const lastDay = day(new Date(Date.parse(today) + DAYS * 86_400_000).toISOString());
  const expires = intermittent || impact === "critical" ? lastDay : undefined;
  const request = intermittent ? undefined : conditions.case;
  return {
    check: id,
    mistake,
    path,
    impact,
    tools,
    lanes,
    turn,
    case: request,
    intermittent,
    reason,
    expires,
  };
}

/**
 * Adds an entry for each failure that has none, and drops those whose failures are gone. An expired entry is left for
 * a person to renew, so `results` must be judged as if none had expired. Returns the entries that the file now has.
 */
export function updateBaseline(
  baseline: Baseline,
  results: Judged[],
  today: string,
  isWhole: boolean,
): Entry[] {
  const { document, entries } = baseline;
  const added = results.flatMap((result) =>
    result.findings
      .filter(({ status, excusedBy }) => isExcusable(status, result.topic) && excusedBy === undefined)
      .map((finding) => entryFor(result, finding, today)),
  );
  const gone = entries.map((entry) => isWhole && isGone(entry, results));

  // The comments of whatever is taken out move to the end of the file.
  const keepComments = (node: unknown, about = ""): void => {
    const comments = isNode(node) ? commentsIn(node).map((text) => about + text) : [];
    document.comment = [document.comment ?? [], comments].flat().join("\n") || null;
  };
  if (!isMap(document.contents)) {
    keepComments(document.contents);
    document.contents = document.createNode({});
  }
  if (!document.has("version") || added.length > 0) document.set("version", String(BASELINE_VERSION));
  const written = document.get("known", true);
  if (!isSeq(written)) keepComments(written);
  const known = isSeq(written) ? written : new YAMLSeq();
  for (const [at, entry] of entries.entries()) {
    if (gone[at]) keepComments(known.items[at], ` ${entry.check}, now removed:`);
  }
  known.items = [...known.items.filter((_, at) => !gone[at]), ...added.map((it) => nodeOf(it, document))];
  known.flow = known.items.length === 0;
  document.set("known", known);

  // A baseline may be a link to a file that several projects share.
  const file = existsSync(baseline.file) ? realpathSync(baseline.file) : baseline.file;
  writeWhole(
    file,
    document.toString({ lineWidth: 0, flowCollectionPadding: false }).replace(/\r?\n/g, baseline.lineEnd),
  );
  return [...entries.filter((_, at) => !gone[at]), ...added];
}

/** What an update did, given the entries that the file now has. */
export function describeUpdate({ file, entries: before }: Baseline, entries: Entry[]): string {
  const added = entries.filter((it) => !before.includes(it)).length;
  const removed = before.length + added - entries.length;
  const advice = added > 0 ? " Write a reason in each new entry." : "";
  return `Updated the baseline ${file}: ${added} added, ${removed} removed.${advice}`;
}

/** An entry with a line for each field. */
function nodeOf(entry: Entry, document: Document): Node {
  const node = document.createNode({ ...entry, intermittent: entry.intermittent && "true" });
  visit(node, {
    Seq(_, list) {
      list.flow = true;
    },
  });
  return node;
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
