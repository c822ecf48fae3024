// Results and reports made by hand, for tests of what compares and prints them.

/** A breach has one finding at each of `paths`. */
export function madeUpResult(id, status, { paths = ["/x"], ...rest } = {}) {
  const breached = status === "fail" || status === "warn";
  const finding = (path) => ({
    id: `${id}:wrong:${path}`,
    mistake: "wrong",
    path,
    status,
    impact: "major",
    message: `${path} is wrong`,
    count: 1,
    of: 10,
    pattern: "1 of 10 answers",
    conditions: {},
    breaches: [],
  });
  return {
    id,
    topic: "sse",
    side: id.includes(".client.") ? "caller" : "server",
    level: "MUST",
    impact: "major",
    statement: `What ${id} promises`,
    source: "The guide",
    status,
    message: breached ? `${paths[0]} is wrong. Seen in 1 of 10 answers.` : "Held for 10 answers.",
    seen: 10,
    breaches: breached ? 1 : 0,
    findings: breached ? paths.map(finding) : [],
    ...rest,
  };
}

/** The report of the run on this day of January 2027. */
export function madeUpReport(results, { day = 1, ...rest } = {}) {
  return {
    schemaVersion: 2,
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
    topics: [],
    results,
    exchanges: [],
    streams: [],
    ...rest,
  };
}
