// A value that no check expects is a finding, and never a crash.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseJson, setAt } from "../../lib/basics/json.ts";
import { loadContract } from "../../lib/contract/load.ts";
import { makeReport } from "../../lib/judge/make-report.ts";
import { mapFrames } from "../../lib/mock/edits/frames.ts";
import { Privacy } from "../../lib/privacy/privacy.ts";
import { parseHar } from "../../lib/recording/har.ts";
import { splitHar } from "../../lib/recording/split-har.ts";
import { reportOutputs } from "../../lib/report/files.ts";
import { catalogue } from "../../suites/catalogue.ts";
import { runAgainst } from "../helpers/run.ts";
import { scratch } from "../helpers/scratch.ts";

/** The first two cannot be turned into text or a number. */
const ODD = [{ toString: 1, valueOf: 1 }, [{ toString: 1 }], null, "__proto__", -1.5];

const pathsIn = (json, path = []) =>
  typeof json === "object" && json !== null
    ? Object.entries(json).flatMap(([key, it]) => [[...path, key], ...pathsIn(it, [...path, key])])
    : [];

/** The exchange with each value of its body or its frames replaced, once for each place that `seen` lacks. */
function* oddForms(exchange, seen) {
  const lines = exchange.response?.body.toString().split("\n") ?? [];
  for (const [at, line] of lines.entries()) {
    const [field] = /^(data: )?/.exec(line);
    const json = parseJson(line.slice(field.length));
    for (const path of pathsIn(json)) {
      const place = `${exchange.api} ${exchange.response.status} ${json.type} ${path.join("/").replace(/[^/]*\d[^/]*/g, "*")}`;
      if (seen.has(place)) continue;
      seen.add(place);
      for (const value of ODD) {
        const body = Buffer.from(lines.with(at, field + JSON.stringify(setAt(json, path, value))).join("\n"));
        const chunks = [{ at: exchange.ending.at, end: body.length }];
        yield [place, { ...exchange, response: { ...exchange.response, body, chunks } }];
      }
    }
  }
}

test("no value in any place makes a check or a report throw", async (context) => {
  const { folder, path } = scratch(context);
  const inPieces = mapFrames("tool-input-available", (frame) => [
    { type: "tool-input-start", toolCallId: frame.toolCallId, toolName: frame.toolName },
    { type: "tool-input-delta", toolCallId: frame.toolCallId, inputTextDelta: JSON.stringify(frame.input) },
    frame,
  ]);
  await runAgainst(inPieces, { out: folder });
  const recording = parseHar(splitHar(readFileSync(path("exchanges.har"))));
  const contract = await loadContract();
  const { checks } = catalogue({ contract, scope: recording.scope });
  const [seen, thrown] = [new Set(), new Set()];
  for (const exchange of recording.exchanges) {
    for (const [place, odd] of oddForms(exchange, seen)) {
      const report = makeReport("judge", { ...recording, exchanges: [odd] }, checks, contract, {
        strict: false,
        require: [],
        today: "2027-01-05",
        privacy: new Privacy(contract, "run"),
      });
      for (const { id, error } of report.results) if (error) thrown.add(`${place}: ${id}: ${error}`);
      const breached = { ...report, results: report.results.filter(({ findings }) => findings.length > 0) };
      for (const render of Object.values(reportOutputs(breached))) render();
    }
  }
  expect(seen.size).toBeGreaterThan(100);
  expect([...thrown]).toEqual([]);
});
