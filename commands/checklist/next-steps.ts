// Who must act when the run did not see something. A party is named only if the exchanges point to it.

import type { TargetError } from "../../lib/basics/setup-error.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import type { NextStep } from "../../lib/model/reports/checklist.ts";
import type { Fate, Report } from "../../lib/model/reports/report.ts";
import type { Use } from "../../lib/model/reports/use.ts";
import type { Recording } from "../../lib/model/runs/recording.ts";
import type { Context } from "../../lib/run/probe.ts";
import { repeatsIn, troubleOf } from "../../lib/wire/trouble.ts";
import { whyNotTheApi } from "../../suites/shared/requests/contact.ts";
import { ASK_VERA } from "./topics.ts";

/** A finished run of onboarding, from which the checklist is made. */
export interface Onboarding {
  context: Context;
  recording: Recording;
  report: Report;
  /** What the flags and the client reports say that the partner uses. */
  stated: Use;
  /** Set when the key is not enabled for v3. It is unexpected if the stated use has v3. */
  withoutV3?: "expected" | "unexpected";
}

export const WHEN_UNUSABLE: Record<TargetError["blame"], NextStep> = {
  network: { who: "your network team", what: "Let this machine reach the host, then run onboard again." },
  url: { who: "you", what: "Check the base URL that Vera gave you, then run onboard again." },
  key: { who: "you, then Vera", what: "Copy the key again. If it is still refused, ask Vera for a new one." },
};

const NOT_DELIVERED = {
  who: "your network team, then Vera",
  what: "Requests were stopped, cut or left hanging on their way. Try from outside your network. If that works, a proxy is the cause; if not, tell Vera.",
};
const NOT_ANSWERED = { ...ASK_VERA, what: `The server did not answer the questions. ${ASK_VERA.what}` };
const THROTTLED = {
  who: "you",
  what: "The key hit its rate limit. Wait, and run onboard again with a lower --rate.",
};
const STOPPED = {
  who: "you",
  what: "The run stopped early. Run onboard again, and let it finish: no Ctrl+C, --deadline, --max-answers or --max-requests.",
};
export const ENABLE_V3 = {
  who: "Vera",
  what: "Ask Vera to enable v3 for this key. If you do not use v3, leave it out of your flags, your client's description and its traffic.",
};
const NO_CHANCE = { who: "you", what: "Run onboard again. If this stays open, ask Vera." };

/** The next step for an item on these APIs that stayed open. */
export function whenOpen({ context, recording, report, withoutV3 }: Onboarding, apis: Api[]): NextStep {
  if (withoutV3 === "unexpected") return ENABLE_V3;
  const retried = repeatsIn(recording.exchanges);
  const lastTries = recording.exchanges.filter(({ api, id }) => apis.includes(api) && !retried.has(id));
  const contacts = lastTries.filter(({ intent }) => intent.purpose === "contact");
  const unusable = contacts.map((exchange) => whyNotTheApi(context, exchange)).find(Boolean);
  if (unusable) return WHEN_UNUSABLE[unusable.blame];

  const troubles = lastTries.map((it) => (it.ending.kind === "limit" ? "cut" : troubleOf(it)));
  const met = (...fates: Fate[]): boolean =>
    apis.some((api) => fates.some((fate) => report.questions?.[api]?.[fate]));
  if (troubles.some((it) => it === "gateway" || it === "unreachable" || it === "cut")) return NOT_DELIVERED;
  if (met("key-refused")) return WHEN_UNUSABLE.key;
  if (troubles.includes("server-error") || met("failed", "declined", "empty", "rejected", "forbidden"))
    return NOT_ANSWERED;
  if (troubles.includes("throttled")) return THROTTLED;
  return report.cutShort ? STOPPED : NO_CHANCE;
}
