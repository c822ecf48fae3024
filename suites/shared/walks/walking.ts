import { dig } from "../../../lib/basics/json.ts";
import { caseReference } from "../../../lib/model/api/case-references.ts";
import type { ProbeId } from "../../../lib/model/api/ids.ts";
import { type Exchange, isPaid } from "../../../lib/model/runs/exchange.ts";
import type { Context, Cost, Probe, Session } from "../../../lib/run/probe.ts";
import { sentJson } from "../../../lib/wire/read.ts";
import { tokensIn } from "../../../lib/wire/tokens.ts";
import { blockIfUnusable } from "../subjects/keys.ts";
import { standingOf } from "../subjects/threads.ts";
import { requestFor } from "./requests.ts";
import { ask, costOf, isAsk, type Step, type Walk } from "./steps.ts";
import { Walker } from "./walker.ts";

/** Each try at a shorter walk pays for an answer or two, and may wait out a lock. */
const SHRINK_TRIES = 4;

/** The budget allows shrinking only one walk in a run. */
const shrunkIn = new WeakSet<Context>();

function lostThread(step: Step, exchange: Exchange | undefined): boolean {
  const inThread = exchange && dig(sentJson(exchange), "thread_id") !== undefined;
  return (
    Boolean(inThread) &&
    (isAsk(step) || step.do === "refuse") &&
    [404, 409, 413].includes(exchange?.response?.status ?? 0)
  );
}

/** A probe that takes a walk. If the thread is lost on the way, the rest of the questions go to a new one. */
export function walking(context: Context, id: ProbeId, walk: Walk, rest: Partial<Probe> = {}): Probe {
  const cost = costOf(walk.steps);
  async function run(session: Session): Promise<void> {
    const walker = new Walker(context, session, walk, id);
    let failing: Step[] | undefined;
    for (const [at, step] of walk.steps.slice(0, session.upTo).entries()) {
      walker.place = at + 1;
      const exchange = await walker.take(step);
      if (exchange && at === 0 && blockIfUnusable(session, exchange)) return;
      await repeatOverlap(session, walker, walk.steps.slice(0, at + 1), id);
      if (!lostThread(step, exchange)) continue;
      if (exchange?.response?.status !== 413) failing ??= walk.steps.slice(0, at + 1);
      walker.thread = undefined;
      if (isAsk(step)) await walker.take({ ...step, do: "ask", beside: undefined }, true);
    }
    if (!failing || shrunkIn.has(context)) return;
    shrunkIn.add(context);
    await shrinkWalk(context, session, { ...walk, steps: failing }, id);
  }
  const costUpTo = (place: number): Cost => costOf(walk.steps.slice(0, place));
  const tokens = (upTo: number | undefined): number => {
    const position = { thread: undefined, words: [1, 2, 3].map(caseReference), refusedQuestion: "" };
    const bodies = walk.steps
      .slice(0, upTo)
      .filter(isAsk)
      .flatMap((step) => [step, step.beside ?? []].flat())
      .map((step, asked) => requestFor(context, walk, step, { ...position, asked }).body);
    return bodies.reduce<number>((sum, body) => sum + tokensIn(body), 0);
  };
  return { id, cost, costUpTo, tokens, run, ...rest };
}

/** A follow-up that is answered during an answer fails a server only if that happens twice, so its steps are taken again. */
async function repeatOverlap(session: Session, walker: Walker, steps: Step[], id: ProbeId): Promise<void> {
  const evidence = session.evidence();
  const [first, second] = evidence.filter((it) => isPaid(it) && /busy/.test(standingOf(it, evidence)));
  if (second || first?.probe !== id || first.place !== steps.length || session.spareAnswers() < 2) return;
  const from = steps.findLastIndex(isAsk);
  if (from === 0) walker.thread = undefined;
  for (const step of steps.slice(from)) await walker.take(step, true);
}

/** Tries the last step after each half of those before it, and so on. The report shows the shortest walk that failed. */
async function shrinkWalk(context: Context, session: Session, walk: Walk, id: ProbeId): Promise<void> {
  let tries = 0;
  const fails = async (before: Step[]): Promise<boolean> => {
    const steps = [
      ...(before[0] && isAsk(before[0]) && before[0].lane === "streamed" ? [] : [ask("streamed")]),
      ...before,
      ...walk.steps.slice(-1),
    ];
    if (tries >= SHRINK_TRIES || session.spareAnswers() < costOf(steps).answers) return false;
    const walker = new Walker(context, session, walk, `${id}, shrunk ${++tries}`, true);
    for (const step of steps) if (lostThread(step, await walker.take(step))) return true;
    return false;
  };
  let suspects = walk.steps.slice(0, -1);
  while (suspects.length > 1) {
    const half = Math.floor(suspects.length / 2);
    const [early, late] = [suspects.slice(0, half), suspects.slice(half)];
    if (await fails(late)) suspects = late;
    else if (await fails(early)) suspects = early;
    else return;
  }
}
