import { isCaught, resultOf, runWith } from "./run.ts";

/** The ids of the findings by which a fault's check, run alone, catches it. Undefined if it is not caught. */
export async function findingIds(fault, options) {
  const { api, check } = fault;
  const report = await runWith(fault, { apis: [api], only: [check], ...options });
  if (!isCaught(report, check)) return undefined;
  const { status, findings } = resultOf(report, check);
  return findings.flatMap((it) => (it.status === status ? it.id : [])).sort();
}
