import { afterAll, beforeAll, describe, type TestContext, test } from "vitest";
import { groupedBy } from "../lib/basics/grouped.ts";
import { printable } from "../lib/basics/text.ts";
import { loadContract } from "../lib/contract/load.ts";
import { staleNotes } from "../lib/judge/verdict.ts";
import { TOPICS, type TopicId } from "../lib/model/checks/topics.ts";
import { isExercised, isFailure, type Report, type Result } from "../lib/model/reports/report.ts";
import { breachAsText } from "../lib/report/breaches.ts";
import { headline } from "../lib/report/headline.ts";
import { selectChecks } from "../lib/run/plan.ts";
import { catalogue } from "../suites/catalogue.ts";
import { FlawedRun } from "./job/finish.ts";
import { type RunOptions, resolveOptions } from "./job/options.ts";
import { loadOwnChecks } from "./job/own-checks.ts";
import { runConformance, runOptionsOf } from "./run.ts";

/**
 * Makes each check a test, in a group for each topic, from one run. A check that was not exercised is skipped with the
 * reason. An inconclusive run fails, whichever tests vitest is asked for. A promise of options suits a server that is still
 * starting.
 */
export function describeConformance(options: RunOptions | Promise<RunOptions> = {}): void {
  describe("Vera conformance", async () => {
    const given = {
      onNotice: console.warn,
      ...runOptionsOf("describeConformance", await options),
      lastFailed: false,
    };
    const { scope } = resolveOptions(given);
    const [contract, ownChecks] = [await loadContract(given), await loadOwnChecks(given.checks)];
    const checks = selectChecks(catalogue({ contract, scope, ownChecks }).checks, scope);
    let report: Report | undefined;
    /** The results that a test has shown. `end` stands for the last test. */
    const shown: (Result | "end")[] = [];
    // No time limit of vitest's: the run has its own.
    beforeAll(async () => {
      report = await runConformance(given).catch((error: unknown) => {
        if (!(error instanceof FlawedRun)) throw error;
        return { ...error.report, blockers: [...new Set([...error.report.blockers, error.message])] };
      });
    }, 0);

    for (const [topic, some] of groupedBy(checks, (it) => it.topic))
      describe(TOPICS[topic as TopicId], () => {
        for (const { id, statement } of some)
          test(`${id}: ${statement}`, (context) => {
            const result = report?.results.find((it) => it.id === id);
            if (!report || !result) throw new Error(`The report has no result for ${id}.`);
            shown.push(result);
            return showResult(report, result, context);
          });
      });

    test("the run reached its end", async ({ annotate }) => {
      shown.push("end");
      if (!report) return;
      requireVerdict(report);
      const { title, gap, unlock } = headline(report);
      if (unlock) await annotate(`${title}, with ${gap}. ${unlock}`);
    });

    // A filter of vitest's can leave that test out, but not this hook.
    afterAll(() => {
      if (!report || shown.includes("end")) return;
      requireVerdict(report);
      if (!shown.some((it) => it !== "end" && isExercised(it)))
        throw new Error("None of the checks that vitest selected was tested.");
    });
  });
}

async function showResult(report: Report, result: Result, { skip, annotate }: TestContext): Promise<void> {
  if (result.status === "pass") return;
  const text = breachAsText(report, result);
  if (isFailure(result)) throw new Error(text);
  if (result.status === "warn") await annotate(text, "warning");
  else skip(`${result.excused ? "known failure" : result.status}: ${printable(result.message)}`);
}

function requireVerdict(report: Report): void {
  const causes = [...report.blockers, ...staleNotes(report).map(({ message }) => message)];
  if (causes.length > 0) throw new Error(causes.map(printable).join("\n"));
}
