// The vendor's side of onboarding: one row for each partner, from the checklists that they sent.

import { groupedBy } from "../lib/basics/grouped.ts";
import { counted, day, printable } from "../lib/basics/text.ts";
import { builtInContract } from "../lib/contract/load.ts";
import {
  type Checklist,
  checklistStatus,
  daysBetween,
  type Item,
  LAPSED,
  lapsesAt,
  WARNING,
} from "../lib/model/reports/checklist.ts";
import { covers, describeUse, type Use, unionOf, useOfApis } from "../lib/model/reports/use.ts";
import { readChecklist } from "../lib/recording/stored.ts";
import { leftToDo, waitsOn } from "../lib/report/checklist.ts";
import { columns } from "../lib/report/terminal.ts";
import { missingItems } from "./checklist/required.ts";

const OWN_WORD =
  "These files are each partner's own word. Anyone can edit one, and review cannot tell whether they have.";

type Identity = Pick<
  Checklist,
  "partner" | "status" | "rehearsal" | "target" | "keyFingerprint" | "apis" | "suiteVersion" | "startedAt"
>;

export interface PartnerRow extends Identity {
  file: string;
  use: Use;
  /** Days since the checklist was made. */
  ageDays: number;
  /** The ids of the items. */
  crossed: string[];
  open: string[];
  /** The same items, the worst first. */
  left: { item: string; title: string; status: Item["status"]; waitsOn: string }[];
  warnings: string[];
  client: {
    /** The ids of the ticked items on the partner's client. */
    covers: string[];
    /** Days since the oldest report that those items rest on. */
    ageDays?: number;
    reports: Checklist["clientReports"];
  };
  confirmed: { item: string; name: string; date: string }[];
  notes: string[];
}

export interface Review {
  /** Every partner is ready, and no checklist is a rehearsal. */
  ready: boolean;
  notice: string;
  partners: PartnerRow[];
}

type Copy = Checklist & { file: string };
/** One run's checklist, from all its copies. `file` is the copy that was saved last. */
type Sent = Copy & { use: Use; others: Copy[] };

export function review(files: string[], now = new Date().toISOString()): Review {
  const copies = [...new Set(files)].map((file) => ({ ...readChecklist(file), file }));
  const all = [...groupedBy(copies, (it) => JSON.stringify([whose(it), it.runId])).values()].flatMap(merged);
  const partners = all
    .filter((sent) => !all.some((other) => replaces(other, sent)))
    .map((sent) => rowOf(sent, all, now));
  const ready = partners.every(({ status, rehearsal }) => status === "ready" && !rehearsal);
  return { ready, notice: OWN_WORD, partners };
}

function whose({ partner, runId, target, keyFingerprint, rehearsal }: Checklist): string {
  return JSON.stringify([partner ?? runId, target, keyFingerprint, rehearsal]);
}

const timeOf = (time: string | undefined): number => (time ? Date.parse(time) : 0);
const WORST_FIRST = ["crossed", "open", "ticked"];

/** Colleagues may sign side by side, so each confirmation is as it was last changed. A test is as its worst copy has it. */
function merged(copies: Copy[]): Sent[] {
  const [last, ...others] = copies.toSorted((a, b) => timeOf(b.savedAt) - timeOf(a.savedAt));
  if (!last) return [];
  // A copy from 0.2.0 does not record a withdrawal. One that only has fewer confirmations than an earlier copy is taken for that.
  const isRevoked = ({ items, promisedTools }: Copy): boolean =>
    promisedTools === undefined &&
    last.savedAt !== undefined &&
    last.items.every(({ id, confirmed }) => !confirmed || items.some((it) => it.id === id && it.confirmed));
  const standing = others.flatMap((it) => it.items.filter(({ kind }) => kind !== "person" || !isRevoked(it)));
  const versions = groupedBy([...last.items, ...standing], ({ id }) => id);
  const counting = (a: Item, b: Item): number =>
    (a.kind === "person" && timeOf(b.changedAt) - timeOf(a.changedAt)) ||
    WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status);
  const items = [...versions.values()].flatMap((same) => same.toSorted(counting).slice(0, 1));
  const use = unionOf(copies.flatMap((it) => [useOfApis(it.apis), it.use ?? []].flat()));
  return [{ ...last, items, use, others }];
}

/** For one partner, target and key, a later run replaces an earlier one, if it is for all of that one's use. */
function replaces(later: Sent, earlier: Sent): boolean {
  // 0.2.0 took every tool of the key for used, and a later run lists only those that are stated.
  const { use, promisedTools } = earlier;
  const isCovered = covers(later.use, promisedTools === undefined ? { ...use, tools: [] } : use);
  return whose(later) === whose(earlier) && timeOf(later.startedAt) > timeOf(earlier.startedAt) && isCovered;
}

function rowOf(sent: Sent, all: Sent[], now: string): PartnerRow {
  const signed = sent.others.filter(({ savedAt }) => savedAt);
  const replaced = [
    ...sent.others.filter(({ savedAt }) => !savedAt),
    ...all.filter((other) => replaces(sent, other)).flatMap((it) => [it, ...it.others]),
  ];
  const filesOf = (copies: Copy[]): string => copies.map((it) => it.file).join(", ");
  const { file, partner, rehearsal, target, keyFingerprint, use, apis, suiteVersion, startedAt } = sent;
  const lapsed = timeOf(now) >= timeOf(lapsesAt(sent)) ? [LAPSED] : [];
  const items = [...lapsed, ...sent.items, ...missingItems(sent, use, builtInContract())];
  const status = checklistStatus(items);
  const having = (wanted: Item["status"]): Item[] => items.filter((item) => item.status === wanted);
  const ids = (some: Item[]): string[] => some.map(({ id }) => id);
  const covered = having("ticked").filter(({ kind }) => kind === "client");
  const ages = covered.flatMap(({ evidenceDate }) => (evidenceDate ? daysBetween(evidenceDate, now) : []));
  const vouched = having("ticked").filter(({ kind }) => kind === "person");
  const nameless = ids(vouched.filter(({ confirmed }) => !confirmed));
  const evidence = items.flatMap((it) => it.evidence.map(({ text }) => text));
  const notes = [
    rehearsal && "It was run against the mock, so it says nothing about Vera's service.",
    daysBetween(startedAt, now) < 0 && "Its date is in the future.",
    signed.length === 0 &&
      status !== sent.status &&
      `The file says "${sent.status}", but its items make it "${status}".`,
    signed.length > 0 && `It is read together with ${filesOf(signed)}.`,
    nameless.length > 0 && `Ticked with nobody's name: ${nameless.join(", ")}.`,
    replaced.length > 0 && `It replaces ${filesOf(replaced)}.`,
  ];
  return {
    ...{ partner, status, rehearsal, file, target, keyFingerprint, use, apis, suiteVersion, startedAt },
    ageDays: daysBetween(startedAt, now),
    crossed: ids(having("crossed")),
    open: ids(having("open")),
    left: leftToDo({ ...sent, items }).map((it) => ({
      item: it.id,
      title: it.title,
      status: it.status,
      waitsOn: forVera(waitsOn(it)),
    })),
    warnings: evidence.filter((text) => text.startsWith(WARNING)),
    client: {
      covers: ids(covered),
      ageDays: ages.length > 0 ? Math.max(...ages) : undefined,
      reports: sent.clientReports,
    },
    confirmed: vouched.flatMap(({ id, confirmed }) => (confirmed ? { item: id, ...confirmed } : [])),
    notes: notes.filter((note) => note !== false),
  };
}

/** The checklist speaks to the partner, and a review is read by Vera. */
function forVera(who: string): string {
  return who.replace(/\byour\b/, "the partner's").replace(/\byou\b/, "the partner");
}

const COLUMNS: Record<string, (row: PartnerRow) => string> = {
  Partner: ({ partner }) => partner ?? "(not named)",
  Status: ({ status, rehearsal }) => (rehearsal ? `rehearsal (${status})` : status),
  For: ({ apis }) => apis.join(" and ") || "unknown",
  Age: ({ ageDays }) => counted(ageDays, "day"),
  Crossed: ({ crossed }) => String(crossed.length),
  Open: ({ open }) => String(open.length),
  Warnings: ({ warnings }) => String(warnings.length),
  "Client evidence": ({ client: { covers, ageDays } }) => {
    const parts = covers.map((id) => id.replace("client.", "")).join(", ") || "none";
    return ageDays === undefined ? parts : `${parts} (${counted(ageDays, "day")} old)`;
  },
  "Confirmed by": ({ confirmed }) => [...new Set(confirmed.map(({ name }) => name))].join(", ") || "nobody",
};

/** A table with a row for each partner, and then what lies behind each row. */
export function renderReview({ partners, notice }: Review): string {
  const rows = partners.map((row) => Object.values(COLUMNS).map((cell) => printable(cell(row))));
  const table = columns([Object.keys(COLUMNS), ...rows], "words");
  return [table, ...partners.map(details), [notice]].map((lines) => lines.join("\n")).join("\n\n");
}

function details(row: PartnerRow): string[] {
  const key = row.keyFingerprint ? `key fingerprint ${row.keyFingerprint}` : "key added by a gateway";
  const lines = [
    `For ${describeUse(row.use)}, at ${row.target}, ${key}, run on ${day(row.startedAt)} with suite ${row.suiteVersion}`,
    ...row.left.map((it) => `Waits on ${it.waitsOn}: ${it.title} (${it.item}, ${it.status})`),
    ...row.warnings,
    ...row.client.reports.map((it) => `Client report of ${day(it.startedAt)}: ${it.command}, ${it.target}`),
    ...row.notes,
  ];
  return [`${row.partner ?? "(not named)"}: ${row.file}`, ...lines.map((line) => `  ${line}`)].map(printable);
}
