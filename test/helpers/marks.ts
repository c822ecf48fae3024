// Holds a report's marks against the correct mock: a mark on bytes that a correct server sends too is untrue.

import { knownOfMock } from "../../commands/mock.ts";
import { prepareRun, record } from "../../commands/run.ts";
import { excerptOf } from "../../lib/judge/evidence/excerpt.ts";
import { withSimulation } from "./run.ts";

const recordings = new Map();

/** What the correct mock answers to a whole run. Each is recorded once. */
function correctExchanges({ answerMs, ...options }) {
  const key = JSON.stringify(options);
  const run = async (target) =>
    (await record(await prepareRun({ ...target, ...knownOfMock({}), ...options }))).exchanges;
  if (!recordings.has(key)) recordings.set(key, withSimulation([], run, answerMs, options.seed));
  return recordings.get(key);
}

const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/gi;

/** What is marked. Ids differ between any two runs, so all that counts of one is whether the request named it. */
function marksIn(excerpt, { body = "" } = {}) {
  const lines = excerpt?.lines ?? [];
  // Every stream ends somewhere. What can differ is the frame that it ends on.
  const last = excerpt?.part === "ending" ? (lines.at(-2)?.text.replace(/\d+/, "") ?? "") : "";
  return lines
    .filter(({ marked }) => marked)
    .map(({ text }) => (last + text).replace(UUID, (id) => (body.includes(id) ? "the id sent" : "an id")));
}

/** The correct mock's exchanges for the same request, or else for requests with the same label. */
function twinsOf({ label, request }, { mark }, exchanges) {
  // A question that was asked only to settle a slip has case references that the correct run never sent.
  const words = mark.references?.map(({ word }) => word) ?? [];
  if (!words.every((word) => exchanges.some((it) => it.request.body?.includes(word)))) return [];
  const startOf = ({ body = "" }) => body.slice(0, 1000).replace(UUID, "").slice(0, 900);
  // Only a failure is shrunk, so a shrunk request is held against the one that it was made from.
  const isOrigin = ({ purpose, label: other }) =>
    label.startsWith("a valid body") ? purpose === "valid" : label.startsWith(other);
  const alike = exchanges.filter(
    ({ intent }) => intent.label === label || (label.endsWith(", shrunk") && isOrigin(intent)),
  );
  const same = alike.filter((it) => startOf(it.request) === startOf(request));
  return same.length > 0 ? same : alike;
}

/**
 * Looks at the place of each mark in the correct mock's responses to the same request. Returns the marks that read the
 * same in all of those, and counts the findings that were compared and those whose request only a faulty server is sent.
 */
export async function compareMarks(fault, report) {
  const { seed, scope } = report;
  const correct = await correctExchanges({
    ...fault.options,
    seed,
    profile: scope.profile,
    apis: [fault.api],
  });
  const outcome = { untrue: [], compared: 0, withoutTwin: 0 };
  for (const { id, findings } of report.results) {
    for (const finding of findings.filter(({ excerpt }) => marksIn(excerpt).length > 0)) {
      const view = report.exchanges.find((it) => it.id === finding.exchange);
      const there = twinsOf(view, finding, correct).map((twin) =>
        marksIn(excerptOf(finding, twin), twin.request),
      );
      outcome[there.length > 0 ? "compared" : "withoutTwin"]++;
      const isUsual = (mark) => there.length > 0 && there.every((marks) => marks.includes(mark));
      const same = marksIn(finding.excerpt, view.request).filter(isUsual);
      outcome.untrue.push(...same.map((it) => `${id} marks ${it} for "${finding.message}"`));
    }
  }
  return outcome;
}
