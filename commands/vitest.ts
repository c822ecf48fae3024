import { beforeAll, describe, test } from "vitest";
import { printable } from "../lib/basics/text.ts";
import { loadContract } from "../lib/contract/load.ts";
import { staleNotes } from "../lib/judge/verdict.ts";
import type { Report } from "../lib/model/reports/report.ts";
import { breachAsText } from "../lib/report/breaches.ts";
import { headline } from "../lib/report/headline.ts";
import { selectChecks } from "../lib/run/plan.ts";
import { catalogue } from "../suites/catalogue.ts";
import { withConfig } from "./config/apply.ts";
import { FlawedRun } from "./job/finish.ts";
import { type RunOptions, resolveOptions } from "./job/options.ts";
import { loadOwnChecks } from "./job/own-checks.ts";
import { runConformance } from "./run.ts";

/**
 * Makes each check a test, from one run. A check that was not exercised is skipped with the reason, and a run
 * that is cut short fails a test of its own. A promise of options suits a server that is still starting.
 */
export function describeConformance(options: RunOptions | Promise<RunOptions> = {}): void {
  describe("Vera conformance", async () => {
    const given = withConfig(await options);
    const { scope } = resolveOptions(given);
    const [contract, ownChecks] = [await loadContract(given), await loadOwnChecks(given.checks)];
    const { checks } = catalogue({ contract, scope, ownChecks });
    let report: Report;
    // No time limit of vitest's: the run has its own.
    beforeAll(async () => {
      report = await runConformance(given).catch((error: unknown) => {
        if (!(error instanceof FlawedRun)) throw error;
        return { ...error.report, blockers: [...new Set([...error.report.blockers, error.message])] };
      });
    }, 0);

    for (const { id, statement } of selectChecks(checks, scope)) {
      test(`${id}: ${statement}`, async ({ skip, annotate }) => {
        const result = report.results.find((it) => it.id === id);
        if (!result) throw new Error(`The report has no result for ${id}.`);
        if (result.status === "pass") return;
        const text = breachAsText(report, result);
        if (result.status === "fail" && !result.excused) throw new Error(text);
        if (result.status === "warn") await annotate(text, "warning");
        else skip(`${result.excused ? "excused" : result.status}: ${printable(result.message)}`);
      });
    }

    test("the run reached its end", async ({ annotate }) => {
      const causes = [...report.blockers, ...staleNotes(report).map(({ message }) => message)];
      if (causes.length > 0) throw new Error(causes.map(printable).join("\n"));
      const { title, limits, unlock } = headline(report);
      if (unlock) await annotate(`${title}${limits}. ${unlock}`);
    });
  });
}
