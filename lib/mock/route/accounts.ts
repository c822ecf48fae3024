import type { KeyRole } from "../../model/api/terms.ts";

export const TOOL_IDS: readonly string[] = ["drug", "medcalc", "patientHandout", "priorAuth"];

/** What a key may do. */
export interface Account {
  /** Owns the threads and runs that the key starts. */
  partner: string;
  v3: boolean;
  tools: readonly string[];
  /** Whether `Settings.quota` applies. */
  limited: boolean;
}

export const MOCK_KEYS: Record<KeyRole, string> = {
  main: "mock-key-main",
  otherPartner: "mock-key-other-partner",
  noAccess: "mock-key-no-access",
  noTools: "mock-key-no-tools",
  rateLimited: "mock-key-rate-limited",
};

const full: Account = { partner: "first", v3: true, tools: TOOL_IDS, limited: false };

export const ACCOUNTS: Record<KeyRole, Account> = {
  main: full,
  otherPartner: { ...full, partner: "second" },
  noAccess: { ...full, v3: false, tools: [] },
  noTools: { ...full, tools: ["drug"] },
  rateLimited: { ...full, limited: true },
};

export function roleOf(key: string | undefined): KeyRole | undefined {
  return (Object.keys(MOCK_KEYS) as KeyRole[]).find((role) => MOCK_KEYS[role] === key);
}
