import { expect, test } from "vitest";
import { builtInContract } from "../../lib/contract/load.ts";
import { checklistInBrief } from "../../lib/report/checklist.ts";
import { clientTestJson } from "../../test/helpers/client-report.ts";
import { clientItems } from "./client-items.ts";

function briefOf(...files) {
  const reports = files.map((it) => JSON.parse(it));
  const [{ use, startedAt }] = reports;
  return checklistInBrief({ items: clientItems(reports, use, builtInContract(), startedAt) });
}

test("a crossed item shows the failure, though a report that passed was given first", () => {
  const { blocking, next } = briefOf(clientTestJson(), clientTestJson({ "v2.client.valid-bodies": "fail" }));
  expect(blocking).toEqual([expect.stringMatching(/1 failed\. v2\.client\.valid-bodies: /)]);
  expect(next).toEqual([expect.not.stringContaining("report.json")]);
});

test("the next step says why a report ticks nothing", () => {
  const { next } = briefOf(clientTestJson({}, undefined, { example: true }));
  expect(next).toEqual([expect.stringContaining("because it is of our example client")]);
});
