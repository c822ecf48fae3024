import { expect, test } from "vitest";
import { findingIds } from "./helpers/finding-ids.ts";
import { faultNamed } from "./helpers/run.ts";

// A baseline entry excuses one id. The system tests hold each fault to its ids under any seed and profile.
test.for([
  ["v3-no-done", "v3-done-twice", "v3-done-not-closed", "v3-frame-after-done", "v3-reset-mid-answer"],
  ["v3-no-finish", "v3-finish-twice"],
  ["v3-any-key-accepted", "v3-wrong-key-gets-403", "v3-wrong-key-gets-json"],
  ["v3-answer-missing", "v3-answer-is-null"],
  ["v3-empty-question-accepted", "v3-absent-question-accepted", "v3-number-question-coerced"],
  ["v3-metadata-accepted", "v3-camel-case-thread-id-accepted"],
  ["v3-access-not-checked", "v3-no-access-gets-401", "v3-no-access-with-tool-code"],
  ["v3-threads-shared-by-partners", "v3-foreign-thread-gets-403"],
  ["v3-no-suggestions-in-streams", "v3-suggestions-twice"],
  ["v2-no-text-start", "v2-no-text-end"],
  ["v2-json-answer-crashes", "v2-json-answer-reset", "v2-error-frame-every-time"],
  ["v2-extra-metadata-dropped", "v2-long-values-cut"],
  ["v2-history-not-read", "v2-long-question-cut"],
])("%s shares no finding id with other mistakes of its check", async (names) => {
  const faults = names.map(faultNamed);
  expect(new Set(faults.map(({ check }) => check)).size).toBe(1);
  const ids = [];
  for (const fault of faults) ids.push(await findingIds(fault));
  expect(ids).not.toContain(undefined);
  expect(ids.flat()).toEqual([...new Set(ids.flat())]);
});
