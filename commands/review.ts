// The vendor's side of onboarding: one row for each partner, from the checklists that they sent.

import { counted, day, printable } from "../lib/basics/text.ts";
import { type Checklist, checklistStatus, daysBetween, type Item } from "../lib/model/reports/checklist.ts";
import { readChecklist } from "../lib/recording/stored.ts";
import { columns } from "../lib/report/terminal.ts";

const OWN_WORD =
  "These files are each partner's own word. Anyone can edit one, and review cannot tell whether they have.";

type Identity = Pick<
  Checklist,
  "partner" | "status" | "rehearsal" | "target" | "keyFingerprint" | "apis" | "suiteVersion" | "startedAt"
>;

export interface PartnerRow extends Identity {
  file: string;
  /** Days since the checklist was made. */
  ageDays: number;
  /** The ids of the items. */
  crossed: string[];
  open: string[];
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

type Sent = Checklist & { file: string };

export function review(files: string[], now = new Date().toISOString()): Review {
  const all = [...new Set(files)].map((file): Sent => ({ ...readChecklist(file), file }));
  const partners = all
    .filter((sent) => !all.some((other) => replaces(other, sent)))
    .map((sent) => rowOf(sent, all, now));
  const ready = partners.every(({ status, rehearsal }) => status === "ready" && !rehearsal);
  return { ready, notice: OWN_WORD, partners };
}

/** For one partner, target and key, a later run replaces an earlier one, and a signed copy replaces its unsigned one. */
function replaces(later: Sent, earlier: Sent): boolean {
  const whose = ({ partner, runId, target, keyFingerprint, rehearsal }: Sent): string =>
    JSON.stringify([partner ?? runId, target, keyFingerprint, rehearsal]);
  const gap = (time: "startedAt" | "savedAt"): number =>
    Date.parse(later[time] ?? later.startedAt) - Date.parse(earlier[time] ?? earlier.startedAt);
  return whose(later) === whose(earlier) && (gap("startedAt") || gap("savedAt")) > 0;
}

function rowOf(sent: Sent, all: Sent[], now: string): PartnerRow {
  const replaced = all.filter((other) => replaces(sent, other));
  const { file, partner, rehearsal, target, keyFingerprint, apis, suiteVersion, startedAt, items } = sent;
  const status = checklistStatus(items);
  const having = (wanted: Item["status"]): Item[] => items.filter((item) => item.status === wanted);
  const ids = (some: Item[]): string[] => some.map(({ id }) => id);
  const covered = having("ticked").filter(({ kind }) => kind === "client");
  const ages = covered.flatMap(({ evidenceDate }) => (evidenceDate ? daysBetween(evidenceDate, now) : []));
  const vouched = having("ticked").filter(({ kind }) => kind === "person");
  const nameless = ids(vouched.filter(({ confirmed }) => !confirmed));
  const notes = [
    rehearsal && "It was run against the mock, so it says nothing about Vera's service.",
    daysBetween(startedAt, now) < 0 && "Its date is in the future.",
    status !== sent.status && `The file says "${sent.status}", but its items make it "${status}".`,
    nameless.length > 0 && `Ticked with nobody's name: ${nameless.join(", ")}.`,
    replaced.length > 0 && `It replaces ${replaced.map((it) => it.file).join(", ")}.`,
  ];
  return {
    ...{ partner, status, rehearsal, file, target, keyFingerprint, apis, suiteVersion, startedAt },
    ageDays: daysBetween(startedAt, now),
    crossed: ids(having("crossed")),
    open: ids(having("open")),
    client: {
      covers: ids(covered),
      ageDays: ages.length > 0 ? Math.max(...ages) : undefined,
      reports: sent.clientReports,
    },
    confirmed: vouched.flatMap(({ id, confirmed }) => (confirmed ? { item: id, ...confirmed } : [])),
    notes: notes.filter((note) => note !== false),
  };
}

const COLUMNS: Record<string, (row: PartnerRow) => string> = {
  Partner: ({ partner }) => partner ?? "(not named)",
  Status: ({ status, rehearsal }) => (rehearsal ? `rehearsal (${status})` : status),
  Age: ({ ageDays }) => counted(ageDays, "day"),
  Crossed: ({ crossed }) => String(crossed.length),
  Open: ({ open }) => String(open.length),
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
  const listed = (name: string, list: string[]): string[] =>
    list.length > 0 ? [`${name}: ${list.join(", ")}`] : [];
  const lines = [
    `${row.apis.join(" and ")} at ${row.target}, ${key}, run on ${day(row.startedAt)} with suite ${row.suiteVersion}`,
    ...listed("Crossed", row.crossed),
    ...listed("Open", row.open),
    ...row.client.reports.map((it) => `Client report of ${day(it.startedAt)}: ${it.command}, ${it.target}`),
    ...row.notes,
  ];
  return [`${row.partner ?? "(not named)"}: ${row.file}`, ...lines.map((line) => `  ${line}`)].map(printable);
}
