import { groupedBy } from "../model/grouped.ts";
import { printable } from "../model/text.ts";
import { factList, plain } from "./markdown.ts";

export interface Item {
  title: string;
  state: "ticked" | "crossed" | "open";
  evidence: string[];
  /** What to do about an item that is not ticked, and who does it. */
  next?: { who: string; what: string };
}

export interface Checklist {
  /** A person's ticks are kept under it, so that they show on no other run. */
  runId: string;
  ready: boolean;
  /** The verdict, a colon, and its reason. */
  headline: string;
  /** What would let the critical checks be tried that were not. */
  unlock?: string;
  facts: [name: string, value: string][];
  tested: Item[];
  /** Duties that no test can see. */
  toConfirm: Item[];
}

/** The items that wait on one next step, so that it is said once. */
export interface Action {
  next?: Item["next"];
  items: Item[];
}

interface Stage {
  title: string;
  actions: Action[];
}

export const CHECKLIST_TITLE = "Vera onboarding checklist";
const MARKS = { ticked: "✓", crossed: "✗", open: "☐" };
const SIGNATURE = "Confirmed by: ______________________________    Date: ______________";

function stage(title: string, items: Item[]): Stage {
  const nextOf = (item: Item | undefined): Item["next"] =>
    item?.state === "ticked" ? undefined : item?.next;
  const groups = [...groupedBy(items, (item) => JSON.stringify(nextOf(item) ?? null)).values()];
  return { title, actions: groups.map((group) => ({ next: nextOf(group[0]), items: group })) };
}

/** The items in the order that a reader needs them. When a run was cut short, what it did not see is what blocks. */
export function stagesOf({
  tested,
  toConfirm,
  ready,
}: Checklist): Record<"blocking" | "unseen" | "duties" | "ticked", Stage> {
  const [crossed = [], open = [], ticked = []] = ["crossed", "open", "ticked"].map((state) =>
    tested.filter((item) => item.state === state),
  );
  const isCutShort = !ready && crossed.length === 0;
  return {
    blocking: stage("What blocks", isCutShort ? open : crossed),
    unseen: stage("Not seen yet", isCutShort ? [] : open),
    duties: stage("For a person to confirm", toConfirm),
    ticked: stage("Seen to work", ticked),
  };
}

function shownStages(checklist: Checklist): Stage[] {
  return Object.values(stagesOf(checklist)).filter(({ actions }) => actions.length > 0);
}

function nextLine({ next }: Action): string[] {
  return next ? [`Next (${next.who}): ${next.what}`] : [];
}

export function renderChecklistTerminal(checklist: Checklist): string {
  const entry = ({ state, title, evidence }: Item): string[] => [
    `${MARKS[state]} ${title}`,
    ...(state === "ticked" ? [] : evidence.map((line) => `    ${line}`)),
  ];
  const lines = (action: Action): string[] => [
    ...action.items.flatMap(entry),
    ...(action.items.some((it) => checklist.toConfirm.includes(it)) ? [] : nextLine(action)).map(
      (it) => `  ${it}`,
    ),
  ];
  const blocks = shownStages(checklist).flatMap(({ title, actions }) => [
    title,
    ...actions.flatMap(lines),
    "",
  ]);
  return [...blocks, checklist.headline, checklist.unlock ?? []].flat().map(printable).join("\n");
}

export function renderChecklistMarkdown(checklist: Checklist): string {
  const entry = ({ state, title, evidence }: Item): string[] => [
    `- [${state === "ticked" ? "x" : " "}] ${MARKS[state]} **${plain(title)}** (${state})`,
    ...evidence.map((line) => `  - ${plain(line)}`),
  ];
  const lines = (action: Action): string =>
    [...action.items.flatMap(entry), ...nextLine(action).map((line) => `- ${plain(line)}`)].join("\n");
  const blocks = [
    `# ${CHECKLIST_TITLE}`,
    `**${plain(checklist.headline)}**`,
    ...(checklist.unlock ? [plain(checklist.unlock)] : []),
    factList(checklist.facts),
    ...shownStages(checklist).flatMap(({ title, actions }) => [`## ${title}`, ...actions.map(lines)]),
    plain(SIGNATURE),
  ];
  return `${blocks.join("\n\n")}\n`;
}
