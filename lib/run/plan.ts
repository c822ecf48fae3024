// Selects the checks, and works out which probes to send for them and what the run may spend.

import { matches } from "../basics/glob.ts";
import { SetupError } from "../basics/setup-error.ts";
import { suggestion } from "../contract/explain/meant.ts";
import type { CheckId, Glob } from "../model/api/ids.ts";
import { type Credentials, KEY_VARIABLES, PROFILES, type Profile } from "../model/api/terms.ts";
import { apisOf, type Check } from "../model/checks/check.ts";
import { inWords, type LeftOut, type Unseen } from "../model/checks/unseen.ts";
import type { Scope } from "../model/runs/recording.ts";
import { type ApiProbe, type Catalogue, type Cost, ROUNDS, type SendOptions } from "./probe.ts";

/** What each profile may spend, asking again included. `free` pays only where a lax server answers. */
const PROFILE_CAPS: Record<Profile, Cost> = {
  free: { requests: 350, answers: 2 },
  smoke: { requests: 55, answers: 6 },
  standard: { requests: 350, answers: 30 },
  full: { requests: 1000, answers: 70 },
};

/**
 * The least that a default cap leaves beyond the plan, however large a spec makes the plan. Three spare answers can
 * show a habit.
 */
const RESERVES: Record<Profile, Cost> = {
  free: { requests: 12, answers: 0 },
  smoke: { requests: 1, answers: 1 },
  standard: { requests: 6, answers: 3 },
  full: { requests: 12, answers: 3 },
};

export interface Plan {
  /** The checks that the filters select. */
  checks: Check[];
  /** Why each of them that cannot be tried is not. */
  skipped: Record<string, Unseen>;
  /** In the order they start. */
  probes: ApiProbe[];
  cost: Cost;
  caps: Cost;
}

/** The checks and probes that send a wrong key or none. A gateway would put the right one in its place. */
const ON_KEYS: Glob<CheckId>[] = [
  "v3.auth.*",
  "v2.auth.*",
  "v3.resume.private",
  "v2.resume.private",
  "v3.routes.key",
  "v2.routes.key",
];

/** The checks on what the network and the host do to a response. */
const ON_NETWORK: Glob<CheckId>[] = ["v3.stream.live", "v2.stream.live"];

/** Why the filters leave a check out, if they do. */
export function whyFiltered(
  check: Check,
  { apis, topics = [], only, skip, keyless }: Scope,
): LeftOut | undefined {
  const { id } = check;
  if (!apisOf(check).some((api) => apis.includes(api))) return { unseen: "left-out", by: "api" };
  if (topics.length > 0 && !topics.includes(check.topic)) return { unseen: "left-out", by: "topic" };
  if (only.length > 0 && !matches(id, only)) return { unseen: "left-out", by: "only" };
  if (keyless && matches(id, ON_KEYS)) return { unseen: "left-out", by: "keyless" };
  return matches(id, skip) ? { unseen: "left-out", by: "skip" } : undefined;
}

/** Refuses a glob that matches no check. A typo would otherwise give a green run that tested nothing. */
export function requireMatches(option: string, globs: readonly string[], ids: readonly string[]): void {
  const idle = globs.find((glob) => !ids.some((id) => matches(id, [glob])));
  if (idle === undefined) return;
  const groups = ids.map((id) => id.replace(/\.[^.]*$/, ""));
  const known = [...ids, ...groups].flatMap((name) => [name, `${name}.*`, name.replace(/^\w+/, "*")]);
  const remedy = `"list checks" shows their ids.${suggestion(idle, known)}`;
  throw new SetupError(`--${option} ${idle} matches no check. ${remedy}`).about(option);
}

export function selectChecks(checks: Check[], scope: Scope): Check[] {
  const ids = checks.map(({ id }) => id);
  requireMatches("only", scope.only, ids);
  requireMatches("skip", scope.skip, ids);
  const empty = scope.topics?.find((topic) => !checks.some((check) => check.topic === topic));
  if (empty) throw new SetupError(`--topic ${empty} has no check that this command runs.`).about("topics");
  const selected = checks.filter((check) => !whyFiltered(check, scope));
  if (selected.length === 0)
    throw new SetupError(
      `--api, --topic, --only${scope.keyless ? ", --keyless" : ""} and --skip together leave no check to run.`,
    );
  return selected;
}

export function makePlan(
  catalogue: Catalogue,
  scope: Scope,
  credentials: Credentials,
  limits: Pick<SendOptions, "maxRequests" | "maxAnswers"> & { unpaced?: boolean },
): Plan {
  const whyLocked = ({
    needs = [],
    cost,
    ...rest
  }: Partial<Pick<ApiProbe, "needs" | "cost" | "profile">> & { id: string }): Unseen | undefined => {
    const needsKeys = matches(rest.id, ON_KEYS) || needs.some((need) => need in KEY_VARIABLES);
    if (scope.inProcess && matches(rest.id, ON_NETWORK))
      return {
        unseen: "not-applicable",
        what: "a fetch function has no network or host, which is where streams are held back",
      };
    if (scope.keyless && needsKeys) return { unseen: "left-out", by: "keyless" };
    const profile = rest.profile ?? (cost?.answers ? "standard" : "free");
    if (PROFILES.indexOf(profile) > PROFILES.indexOf(scope.profile))
      return { unseen: "needs", need: profile };
    const missing = needs.find((need) => credentials[need] === undefined);
    return missing && { unseen: "needs", need: missing };
  };
  const checks = selectChecks(catalogue.checks, scope);
  const skipped: Plan["skipped"] = {};
  const [named, brief] = [new Set<ApiProbe>(), new Set<ApiProbe>()];
  const inScope = catalogue.probes.filter(({ api }) => scope.apis.includes(api));
  for (const check of checks) {
    const feeds = ({ id, api, profile }: ApiProbe): boolean =>
      scope.profile === "smoke"
        ? profile === "smoke" && apisOf(check).includes(api)
        : matches(id, check.probes);
    const own = inScope.filter(feeds);
    const open = own.filter((probe) => !whyLocked(probe));
    const locked =
      check.whyNot?.([]) ?? whyLocked(check) ?? (open.length === 0 ? own.map(whyLocked)[0] : undefined);
    if (locked) skipped[check.id] = locked;
    if (locked) continue;
    const free = open.filter(({ cost, round }) => cost.answers === 0 || round === "closing");
    const serving = inScope.filter((it) => matches(check.id, it.serves ?? []) && !whyLocked(it));
    for (const probe of open) named.add(probe);
    for (const probe of serving.length > 0 && free.length < open.length ? [...free, ...serving] : open)
      brief.add(probe);
  }
  const picked = (scope.probes ?? []).map((pick) => {
    const probe = pickedBy(pick, catalogue.probes);
    const locked = whyLocked(probe);
    if (locked) throw new SetupError(`Cannot send --probe ${pick}. ${inWords(locked)}`);
    return probe;
  });
  const isFiltered = scope.profile === "standard" && scope.only.length + (scope.topics?.length ?? 0) > 0;
  const isBrief = isFiltered && totalCost(longest([...brief])).answers < totalCost([...named]).answers;
  const wanted = longest(picked.length > 0 ? picked : [...(isBrief ? brief : named)]);

  const apis = new Set(wanted.map(({ api }) => api));
  const contacts = catalogue.probes.filter((it) => it.round === "contact" && apis.has(it.api));
  const placeOf = ({ id }: ApiProbe): number => catalogue.probes.findIndex((it) => it.id === id);
  const surplus =
    limits.unpaced && limits.maxRequests
      ? limits.maxRequests - defaultCaps(totalCost([...contacts, ...wanted]), scope).requests
      : 0;
  const probes = [
    ...contacts,
    ...withMoreCases(
      wanted.filter(({ round }) => round !== "contact"),
      surplus,
    ),
  ].sort(
    (a, b) =>
      ROUNDS.indexOf(a.round ?? "first") - ROUNDS.indexOf(b.round ?? "first") ||
      rank(a) - rank(b) ||
      placeOf(a) - placeOf(b),
  );
  const cost = totalCost(probes);
  const { requests, answers } = defaultCaps(cost, scope);
  const caps = { requests: limits.maxRequests ?? requests, answers: limits.maxAnswers ?? answers };
  return { checks, skipped, probes, cost, caps };
}

/** A larger spec or a named --max-turns makes a larger plan, and the default cap must not cut it short. */
function defaultCaps(cost: Cost, { profile }: Scope): Cost {
  const cap = (what: keyof Cost): number =>
    Math.max(PROFILE_CAPS[profile][what], cost[what] + RESERVES[profile][what]);
  return { requests: cap("requests"), answers: cap("answers") };
}

/** A cap that is meant as "no limit" must not make a run endless. */
const MOST_SURPLUS = 10_000;

/** Shares these further requests among the probes that draw random cases. */
function withMoreCases(probes: ApiProbe[], surplus: number): ApiProbe[] {
  const takers = probes.filter(({ endless, upTo }) => endless && !upTo);
  const share = Math.floor(Math.min(Math.max(surplus, 0), MOST_SURPLUS) / takers.length);
  return probes.map((it) =>
    takers.includes(it) ? { ...it, cost: { ...it.cost, requests: it.cost.requests + share } } : it,
  );
}

/** The probe that `--probe ID` or `--probe ID:PLACE` names. */
function pickedBy(pick: string, probes: ApiProbe[]): ApiProbe {
  const [, id, place] = /^(.*?)(?::([1-9]\d*))?$/s.exec(pick) ?? [];
  const probe = probes.findLast((it) => it.id === id);
  if (!probe)
    throw new SetupError(
      `Cannot send --probe ${pick}. There is no such probe with this --profile, --seed and --spec.`,
    );
  if (!place) return { ...probe, optional: false };
  const upTo = Number(place);
  const one = probe.cases && { requests: 1, answers: Number(probe.cases[upTo - 1]?.paid === true) };
  return { ...probe, optional: false, upTo, cost: probe.costUpTo?.(upTo) ?? one ?? probe.cost };
}

/** Without each walk that is only the start of another. */
function longest(probes: ApiProbe[]): ApiProbe[] {
  const keyOf = ({ id, cases, upTo }: ApiProbe): string => (cases ? `${id}:${upTo}` : id);
  const shortestFirst = probes.toSorted(
    (a, b) => a.cost.requests - b.cost.requests || (a.upTo ?? 0) - (b.upTo ?? 0),
  );
  return [...new Map(shortestFirst.map((it) => [keyOf(it), it])).values()];
}

/** The longest conversations start first, so that the run does not end waiting on one. The rest keep their order. */
function rank({ cost, optional }: ApiProbe): number {
  return cost.answers === 0 || optional ? 0 : 1 / cost.answers;
}

/** What is sure to be sent. */
export function totalCost(all: ApiProbe[]): Cost {
  const probes = all.filter(({ optional }) => !optional);
  return {
    requests: probes.reduce((sum, { cost }) => sum + cost.requests, 0),
    answers: probes.reduce((sum, { cost }) => sum + cost.answers, 0),
  };
}
