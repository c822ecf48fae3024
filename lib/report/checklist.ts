// The checklist's wording and order, which all its formats share, and its output for the terminal and for Markdown.

import { groupedBy } from "../basics/grouped.ts";
import { counted, day, listed, moment } from "../basics/text.ts";
import {
  type Checklist,
  checklistStatus,
  type Item,
  lapsesAt,
  type NextStep,
} from "../model/reports/checklist.ts";
import { describeUse } from "../model/reports/use.ts";
import { factList, plain } from "./markdown.ts";

/** The items that wait on one next step, so that the step is said once. */
export interface Action {
  next?: NextStep;
  items: Item[];
}

export interface Stage {
  title: string;
  actions: Action[];
}

export const CHECKLIST_TITLE = "Vera onboarding checklist";
export const REHEARSAL =
  "This was a rehearsal against the mock. It says nothing about Vera's service, and Vera cannot accept it.";
const MARKS = { ticked: "✓", crossed: "✗", open: "☐" };
const SIGNATURE = "Confirmed by: ______________________________    Date: ______________";

function stage(title: string, items: Item[]): Stage {
  const groups = [...groupedBy(items, ({ next }) => JSON.stringify(next ?? null)).values()];
  return { title, actions: groups.map((group) => ({ next: group[0]?.next, items: group })) };
}

/** The items in the order that a reader needs them. */
export function stagesOf({ items }: Checklist): Record<Item["status"] | "person", Stage> {
  const tested = (wanted: Item["status"]): Item[] =>
    items.filter(({ kind, status }) => kind !== "person" && status === wanted);
  return {
    crossed: stage("What blocks", tested("crossed")),
    open: stage("Not seen yet", tested("open")),
    person: stage(
      "For a person to confirm",
      items.filter(({ kind }) => kind === "person"),
    ),
    ticked: stage("Seen to work", tested("ticked")),
  };
}

/** The items that are not ticked: the crossed ones, then the open ones, then those for people. */
export function leftToDo(checklist: Checklist): Item[] {
  const { crossed, open, person } = stagesOf(checklist);
  const all = [crossed, open, person].flatMap(({ actions }) => actions.flatMap(({ items }) => items));
  return all.filter(({ status }) => status !== "ticked");
}

export const waitsOn = ({ next }: Item): string => next?.who ?? "you";

/** The checklist's status in words, and the counts behind it. */
export function statusInWords({ items, apis, rehearsal }: Checklist): { verdict: string; counts: string } {
  const tested = items.filter(({ kind }) => kind !== "person");
  const asked = items.filter(({ kind }) => kind === "person");
  const count = (wanted: Item["status"]): number => tested.filter(({ status }) => status === wanted).length;
  const verdict = {
    blocked: "Blocked",
    open: count("open") > 0 ? "Not ready yet" : "Waiting for a person to confirm",
    ready: `Ready for ${apis.join(" and ")}`,
  }[checklistStatus(items)];
  const people = checklistStatus(asked) === "ready" ? "confirmed by a person" : "for a person to confirm";
  return {
    verdict: rehearsal ? `Rehearsal: ${verdict}` : verdict,
    counts: `${count("ticked")} ticked, ${count("crossed")} crossed, ${count("open")} open, and ${asked.length} ${people}.`,
  };
}

/** Whose checklist it is, and what it was made against. */
export function identityOf(checklist: Checklist): [name: string, value: string][] {
  const { partner, target, use, keyFingerprint, startedAt, suiteVersion } = checklist;
  return [
    ["partner", partner ?? "Not named. Give --partner NAME."],
    ["use", use ? describeUse(use) : checklist.apis.join(" and ")],
    ["target", target],
    ["key", keyFingerprint ? `Fingerprint ${keyFingerprint}` : "Added by a gateway"],
    ["date", `${moment(startedAt)}. Its evidence lapses on ${day(lapsesAt(checklist))}.`],
    ["suite", `vera-conformance ${suiteVersion}`],
  ];
}

function shownStages(checklist: Checklist): Stage[] {
  return Object.values(stagesOf(checklist)).filter(({ actions }) => actions.length > 0);
}

function nextLine({ next }: Action): string[] {
  return next ? [`Next (${next.who}): ${next.what}`] : [];
}

function summaryLines(checklist: Checklist): string[] {
  const { verdict, counts } = statusInWords(checklist);
  return [`${verdict}. ${counts}`, checklist.rehearsal ? REHEARSAL : [], checklist.caveat ?? []].flat();
}

function actionLines(action: Action): string[] {
  const entry = ({ status, title, evidence }: Item): string[] => [
    `${MARKS[status]} ${title}`,
    ...(status === "ticked" ? [] : evidence.map(({ text }) => `    ${text}`)),
  ];
  // What a person must confirm is explained on the page, where they confirm it.
  const next = action.items[0]?.kind === "person" ? [] : nextLine(action);
  return [...action.items.flatMap(entry), ...next.map((line) => `  ${line}`)];
}

/** The whole checklist, for a terminal. */
export function checklistLines(checklist: Checklist): string[] {
  return [
    ...shownStages(checklist).flatMap(({ title, actions }) => [title, ...actions.flatMap(actionLines), ""]),
    ...identityOf(checklist).map(([name, value]) => `${name.padEnd(8)} ${value}`),
    ...summaryLines(checklist),
  ];
}

/** What a short output shows: each crossed item with its first evidence, the open items, and the first next step. */
export function checklistInBrief(checklist: Checklist): Record<"blocking" | "open" | "next", string[]> {
  const { crossed, open, person } = stagesOf(checklist);
  const itemsOf = ({ actions }: Stage): Item[] => actions.flatMap(({ items }) => items);
  const [first] = [...crossed.actions, ...open.actions];
  const toConfirm = itemsOf(person).filter(({ status }) => status !== "ticked").length;
  const titles = itemsOf(open).map(({ title }) => title);
  return {
    blocking: itemsOf(crossed).map(({ kind, title, evidence }) => {
      // A client's item first names the report, and then its failure.
      const shown = evidence.slice(0, kind === "client" ? 2 : 1).map(({ text }) => text);
      return `${MARKS.crossed} ${title}: ${shown.join(" ")}`;
    }),
    open: titles.length > 0 ? [`${open.title}: ${listed(titles, 3, "; ")}`] : [],
    next: first ? nextLine(first) : [`Next (you): Confirm ${counted(toConfirm, "item")} in checklist.html.`],
  };
}

export function renderChecklistMarkdown(checklist: Checklist): string {
  const entry = ({ status, title, evidence }: Item): string[] => [
    `- [${status === "ticked" ? "x" : " "}] ${MARKS[status]} **${plain(title)}** (${status})`,
    ...evidence.map(({ text }) => `  - ${plain(text)}`),
  ];
  const lines = (action: Action): string =>
    [...action.items.flatMap(entry), ...nextLine(action).map((line) => `- ${plain(line)}`)].join("\n");
  const blocks = [
    `# ${CHECKLIST_TITLE}`,
    ...summaryLines(checklist).map((line, at) => (at === 0 ? `**${plain(line)}**` : plain(line))),
    factList([...identityOf(checklist), ...Object.entries(checklist.facts)]),
    ...shownStages(checklist).flatMap(({ title, actions }) => [`## ${title}`, ...actions.map(lines)]),
    plain(SIGNATURE),
  ];
  return `${blocks.join("\n\n")}\n`;
}
