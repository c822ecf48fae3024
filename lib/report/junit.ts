import junit from "junit-report-builder";
import type { Report } from "../model/report.ts";
import { printable } from "../model/text.ts";
import { breachAsText, notices, runFacts, scopeLine } from "./summary.ts";

// Its types put the builder one level too deep for ES modules.
const builder = junit as unknown as typeof junit.default;

/** A test case for each check, and one for the run itself, so that a run cut short is not green. */
export function renderJunit(report: Report): string {
  const xml = builder.newBuilder();
  const suite = xml
    .testSuite()
    .name("vera-conformance")
    .timestamp(new Date(report.startedAt))
    .time(report.durationMs / 1000);
  const opening = notices(report).map(({ title, lines }) => [title, lines.join("; ")]);
  const facts = [["verdict", `${report.verdict}, ${scopeLine(report)}`], ...opening, ...runFacts(report)];
  for (const [name = "", value = ""] of facts) suite.property(name, printable(value));

  for (const result of report.results) {
    const { id, status, excused, message } = result;
    const test = suite.testCase().className(id.split(".", 2).join(".")).name(id);
    const text = `${status}: ${printable(result.statement)}\n${breachAsText(report, result)}`;
    if (status === "fail" && !excused) test.failure(printable(message), result.level).stacktrace(text);
    else if (status === "warn") test.standardOutput(text);
    else if (status !== "pass") test.skipped().standardOutput(text);
  }
  if (report.blockers.length > 0)
    suite
      .testCase()
      .className("run")
      .name("run")
      .error(printable(report.blockers.join(" ")), "inconclusive");
  return xml.build();
}
