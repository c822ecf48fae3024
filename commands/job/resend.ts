// Works out the least that must be sent again to show a check's findings.

import { type JudgingRules, judge } from "../../lib/judge/judge.ts";
import { apisOf, type Check } from "../../lib/model/checks/check.ts";
import type { Finding } from "../../lib/model/reports/finding.ts";
import type { Result } from "../../lib/model/reports/report.ts";
import { type Exchange, isSuccess } from "../../lib/model/runs/exchange.ts";
import type { Recording } from "../../lib/model/runs/recording.ts";
import { isCharged, wasAnswered } from "../../lib/wire/charge.ts";

/** How many of its paid requests are sent again for a failure that only some requests had. */
const INTERMITTENT = 3;

/** An exchange as `--probe` names it: its probe, and its place there. */
const pickOf = ({ probe, place }: Exchange): string => `${probe}${place ? `:${place}` : ""}`;

/** Whether sending `picked` again sends `other` too. A turn comes with the turns before it. */
function brings(picked: Exchange, other: Exchange): boolean {
  if (picked.probe !== other.probe) return false;
  const [upTo = Number.POSITIVE_INFINITY, place = Number.POSITIVE_INFINITY] = [picked.place, other.place];
  return picked.intent.walk || !picked.place ? place <= upTo : place === upTo;
}

/**
 * The cheapest request that shows each finding, with any others that the check needs in order to see it. The recording
 * says which those are: the check is run on what a rerun would send.
 */
export function resendOf(
  { findings, status }: Result,
  check: Check,
  recording: Recording,
  rules: JudgingRules,
): Result["resend"] {
  const { exchanges } = recording;
  const sentFor = (picks: Exchange[]): Exchange[] => {
    const sent = exchanges.filter(
      (it) => it.probe?.endsWith(".contact") || picks.some((pick) => brings(pick, it)),
    );
    // A route that takes the id of a thread or a run is not sent without an answer to take it from.
    const hasIds = sent.some((it) => wasAnswered(it) && isSuccess(it) && it.intent.key === "main");
    return sent.filter(({ intent }) => hasIds || intent.purpose !== "route-by-id");
  };
  const answersFor = (picks: Exchange[]): number => sentFor(picks).filter(isCharged).length;
  // A breach that is put in other words lacks some of what the check knew, such as whose text had leaked.
  const shows = (picks: Exchange[], { id, breaches }: Finding): boolean => {
    const [result] = judge([check], { ...recording, exchanges: sentFor(picks) }, rules);
    const again = result?.findings.find((it) => it.id === id && it.status === status);
    return again?.breaches.some(({ message }) => breaches.some((it) => it.message === message)) === true;
  };
  const own = exchanges.filter(
    ({ api, probe }) => apisOf(check).includes(api) && !probe?.endsWith(".contact"),
  );
  const choices = [...new Map(own.map((it) => [pickOf(it), it])).values()]
    .map((it) => ({ it, answers: answersFor([it]) }))
    .sort((a, b) => a.answers - b.answers)
    .map(({ it }) => it);

  let picks: Exchange[] = [];
  for (const finding of findings.filter((it) => it.status === status)) {
    const breached = exchanges.filter(({ id }) => finding.breaches.some(({ exchange }) => exchange === id));
    const isBreached = (choice: Exchange): boolean => breached.some((it) => pickOf(it) === pickOf(choice));
    const wanted = [...choices.filter(isBreached), ...choices.filter((it) => !isBreached(it))];
    // One request is no test of a failure that comes and goes.
    const isWanted = (it: Exchange, at: number): boolean => at < INTERMITTENT || answersFor([it]) === 0;
    if (finding.intermittent) picks = [...picks, ...choices.filter(isBreached).filter(isWanted)];
    if (check.crossTalk === "always" || (check.crossTalk && finding.intermittent))
      picks = [...picks, ...choices.filter((it) => it.intent.walk === it.probe)];
    if (!shows(picks, finding))
      picks = [...picks, ...leastOf(wanted, (some) => shows([...picks, ...some], finding))];
  }
  const isPartOfAnother = (it: Exchange): boolean =>
    picks.some((other) => brings(other, it) && !brings(it, other));
  const probes = [...new Set(picks.filter((it) => !isPartOfAnother(it)).map(pickOf))];
  return { probes: probes.length > 0 ? probes : [`${apisOf(check)[0]}.contact`], answers: answersFor(picks) };
}

/** The fewest of these that are `enough`, the earliest first. Each is found by bisection, from the last. */
function leastOf<T>(all: T[], enough: (some: T[]) => boolean, kept: T[] = []): T[] {
  if (all.length === 0 || (kept.length > 0 && enough(kept))) return kept;
  let [low, high] = [1, enough([...kept, ...all.slice(0, 1)]) ? 1 : all.length];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (enough([...kept, ...all.slice(0, middle)])) high = middle;
    else low = middle + 1;
  }
  return leastOf(all.slice(0, low - 1), enough, [...all.slice(low - 1, low), ...kept]);
}
