import { knownOfMock } from "../../commands/mock.ts";
import { runConformance } from "../../commands/run.ts";
import { withSettings } from "../../lib/mock/edits/requests.ts";
import { serveMock } from "../../lib/mock/server.ts";

/** Calls `use` with a mock that has these edits, and the options that point a run at it. Answers are instant. */
export async function withMock(edits, use, answerMs = 0) {
  const mock = await serveMock({ answerMs, edits: [edits].flat() });
  try {
    return await use(
      { baseUrl: mock.url, keys: mock.keys, refusedQuestion: mock.refusedQuestion, seed: 1 },
      mock,
    );
  } finally {
    await mock.close();
  }
}

/** `full` sits out a quota's wait, which is ten seconds on the mock. */
export const quotaFor = (profile) =>
  profile === "full" ? [withSettings({ quota: { requests: 5, windowMs: 1000 } })] : [];

export const runAgainst = (edits, { answerMs = 0, ...options } = {}) =>
  withMock(
    [quotaFor(options.profile), edits].flat(),
    (target) => runConformance({ ...target, ...knownOfMock({}), ...options }),
    answerMs,
  );

export const resultOf = (report, id) => report.results.find((result) => result.id === id);
export const idsWith = (report, status) =>
  report.results.filter((it) => it.status === status).map(({ id }) => id);
export const messagesWith = (report, status) =>
  report.results.filter((it) => it.status === status).map(({ id, message }) => `${id}: ${message}`);

export const REPORT_FILES = ["exchanges.har", "junit.xml", "report.html", "report.json", "report.md"];
