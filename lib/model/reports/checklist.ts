// The format of checklist.json, which checklist.html also holds. spec/checklist.schema.json is generated from it.

import type { Api, IsoTime } from "../api/terms.ts";
import type { Report } from "./report.ts";
import type { Use } from "./use.ts";

export const CHECKLIST_VERSION = 1;
/** A client or a server may have changed since older evidence, so that counts for nothing. */
export const OLDEST_DAYS = 30;
/** How a line of evidence begins when it is a warning. */
export const WARNING = "Warning, ";
const DAY_MS = 86_400_000;

/** What to do about an item that is not ticked, and who does it. */
export interface NextStep {
  who: string;
  what: string;
}

export interface Item {
  /** The same in every checklist. */
  id: string;
  /** What settles it: this run's requests, the reports on the partner's client, or a person's word. */
  kind: "server" | "client" | "person";
  title: string;
  status: "ticked" | "open" | "crossed";
  /** `check` is the id of a result in the run's own report, which shows the evidence in full. */
  evidence: { text: string; check?: string }[];
  next?: NextStep;
  /** For an item on the client: the start time of the oldest report that it rests on. */
  evidenceDate?: IsoTime;
  /** For an item that a person has ticked. */
  confirmed?: {
    /** @minLength 1 */
    name: string;
    /** @format date */
    date: string;
  };
  /** When a person last gave, changed or withdrew that confirmation. Of several copies, the latest change counts. */
  changedAt?: IsoTime;
}

/** A partner's onboarding checklist. Later releases may add fields. */
export interface Checklist extends Pick<Report, "suiteVersion" | "runId" | "startedAt" | "target"> {
  version: typeof CHECKLIST_VERSION;
  /** Null when `--partner` was not given. */
  partner: string | null;
  /** The first four hex digits of the key's SHA-256. Null when a gateway adds the key. */
  keyFingerprint: string | null;
  /** The run was against the mock, so it says nothing about Vera's service. */
  rehearsal: boolean;
  /** What it is a checklist for: all that the flags and the client reports state. If they state no API, the key's. */
  use?: Use;
  /** The APIs of that use. */
  apis: Api[];
  /** From `--tools`. Null when that was not given, so that a person must compare the key's tools. */
  promisedTools?: string[] | null;
  status: "ready" | "open" | "blocked";
  /** What the run left untried, whatever its status. */
  caveat?: string;
  /** @minItems 1 */
  items: Item[];
  /** The reports that were given with `--client-report`. */
  clientReports: Pick<Report, "command" | "target" | "runId" | "startedAt">[];
  /** More about the run, for people to read. */
  facts: Record<string, string>;
  /** When a person saved this signed copy from the page. */
  savedAt?: IsoTime;
}

/** One crossed item blocks a checklist, and it is ready only when every item is ticked. */
export function checklistStatus(items: Item[]): Checklist["status"] {
  if (items.some(({ status }) => status === "crossed")) return "blocked";
  return items.every(({ status }) => status === "ticked") ? "ready" : "open";
}

/** When the oldest evidence of a checklist stops counting. */
export function lapsesAt({ startedAt, items }: Checklist): IsoTime {
  const dates = items.flatMap(({ status, evidenceDate }) => (status === "ticked" && evidenceDate) || []);
  const oldest = Math.min(...[startedAt, ...dates].map(Date.parse));
  return new Date(oldest + (OLDEST_DAYS + 1) * DAY_MS).toISOString();
}

/** The item that a checklist gains from then on. */
export const LAPSED: Item = {
  id: "fresh",
  kind: "server",
  title: `The evidence is more than ${OLDEST_DAYS} days old`,
  status: "open",
  evidence: [],
  next: { who: "you", what: "Test your client again, and then run onboard again." },
};

/** Whole days from one ISO time to another. */
export function daysBetween(earlier: string, later: string): number {
  return Math.trunc((Date.parse(later) - Date.parse(earlier)) / DAY_MS);
}
