// Results and reports made by hand, for tests of what compares and prints them.

/** A breach has one finding at each of `paths`. A pass holds on the case that they fail on. */
export function madeUpResult(id, status, { paths = ["/x"], ...rest } = {}) {
  const breached = status === "fail" || status === "warn";
  const finding = (path) => ({
    status,
    place: { path },
    message: `${path} is wrong`,
    count: 1,
    case: "a case",
  });
  return {
    id,
    level: "MUST",
    impact: "major",
    statement: `What ${id} promises`,
    source: "The guide",
    status,
    message: breached ? `${paths[0]} is wrong (1 of 10 answers)` : "Held for 10 answers.",
    seen: 10,
    breaches: breached ? 1 : 0,
    findings: breached ? paths.map(finding) : [],
    sightings: breached ? paths.map((path) => ({ ...finding(path), spot: {}, detail: path })) : [],
    subjects: status === "pass" ? [{ case: "a case", details: [] }] : [],
    ...rest,
  };
}

/** The report of the run on this day of January 2027. */
export function madeUpReport(results, { day = 1, ...rest } = {}) {
  return {
    schemaVersion: 1,
    command: "run",
    suiteVersion: "0.1.0",
    runId: `run-${day}`,
    startedAt: new Date(Date.UTC(2027, 0, day, 2)).toISOString(),
    durationMs: 1000,
    target: "https://staging.example",
    seed: 1,
    verdict: results.some((it) => it.status === "fail" && !it.excused) ? "non-conformant" : "conformant",
    blockers: [],
    scope: { profile: "standard", apis: ["v3"], only: [], skip: [], strict: false },
    spec: { file: "built-in", version: "1", overlays: ["built-in"], unusedActions: [] },
    usage: { requests: 10, answers: 10 },
    results,
    exchanges: [],
    streams: [],
    ...rest,
  };
}
