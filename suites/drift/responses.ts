// The responses that drift is judged on: each as an outline, less all that another check has found wrong in it.

import { groupedBy } from "../../lib/basics/grouped.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import type { Observed } from "../../lib/judge/observe.ts";
import { PURPOSES } from "../../lib/model/api/purposes.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import type { Check } from "../../lib/model/checks/check.ts";
import type { Outline, Outlined } from "../../lib/model/reports/shape.ts";
import { type Exchange, isSuccess, isToRoute } from "../../lib/model/runs/exchange.ts";
import { HABIT } from "../../lib/run/slips.ts";
import { stopFrameOf } from "../../lib/wire/read.ts";
import { troubleOf } from "../../lib/wire/trouble.ts";
import { MOST, type NameRule, outlineOf, pathOfMark, without } from "./outline.ts";

/** The kind under which the statuses of fixed requests are kept, after the API's name. */
export const REQUESTS = "requests";

/** Reads exchanges that the checks have judged. The status of a fixed request is one more response. */
export function responsesIn(
  exchanges: Exchange[],
  observed: Map<Check, Observed>,
  contract: Contract,
  mayName: NameRule = () => true,
): Outlined[] {
  const faulty = [...observed].flatMap(([{ side }, { observations }]) =>
    observations.filter(({ breaches }) => side === "server" && breaches.length > 0),
  );
  // A check may judge only some answers, such as first turns. If all of those lack something, the others may too.
  const lacking = [...observed.values()].flatMap(({ observations: all }) =>
    all.length >= HABIT && all.every(({ breaches }) => breaches.some(({ mark }) => !mark)) ? all : [],
  );
  const doubted = new Set<string>();
  const responses = exchanges.flatMap((exchange): Outlined | Outlined[] => {
    const { id, api, probe, request, response, ending, intent } = exchange;
    // A gateway's page, or an answer that broke off, says nothing of the API.
    const isWhole = response && ending.kind === "complete" && !troubleOf(exchange);
    if (!isWhole || intent.purpose === "aside" || exchange.operation === "other" || isToRoute(exchange))
      return [];
    const outline = outlineOf(exchange, contract, mayName);
    const form = outline.has("/frames") ? "stream" : outline.has("/body") ? "json" : "text";
    const kind = `${api} ${request.method} ${response.status} ${stopFrameOf(exchange) ? "declined" : form}`;
    const marked = faulty
      .filter(({ subject }) => subject.exchange.id === id)
      .flatMap(({ subject, breaches }) =>
        breaches.flatMap(({ mark, frame = subject.frame, mistake, path }) => [
          pathOfMark(outline, mark, frame),
          // A frame that is missing is marked on the one that needed it.
          ...(mistake === "missing" && frame && /^[\w-]+$/.test(path ?? "") ? [`/frames/${path}`] : []),
        ]),
      );
    if (lacking.some(({ subject }) => subject.exchange.id === id)) doubted.add(kind);
    // Two breaches in one answer can have different causes, but the body of an error or a refusal has only one.
    const isAnswer = isSuccess(exchange) && !stopFrameOf(exchange);
    if (marked.some((path) => !path || !(isAnswer || path.startsWith("/headers/")))) outline.clear();
    const whole = { id, kind, outline, breached: marked.filter((path) => path !== undefined) };

    const isFixed = probe && !intent.walk && !intent.mistake?.random && PURPOSES[intent.purpose].fixedStatus;
    if (!isFixed || marked.length > 0) return whole;
    const status: Outline = new Map([[intent.label, [{ type: String(response.status) }]]]);
    return [whole, { id, kind: `${api} ${REQUESTS}`, outline: status, breached: [] }];
  });
  return responses.map((it) => (doubted.has(it.kind) ? { ...it, outline: new Map() } : it));
}

/**
 * Takes out what is another check's. A path that one response breaches goes from all of its API, since a check need not
 * read them all. A kind goes whole if most of it is in doubt, since the rest is then no fair sample.
 */
export function withoutJudged(responses: Outlined[], api: Api, contract: Contract): Outlined[] {
  const own = responses.filter(({ kind }) => kind.startsWith(api));
  // What a request's flag asks for is there or not as the request says.
  const flags = Object.entries(contract[api].request.properties ?? {}).filter(
    ([, it]) => it.type === "boolean",
  );
  const asked = flags.flatMap(([name]) => [`/body/${name}`, `/frames/data-${name}`]);
  const judged = [...new Set([...asked, ...own.flatMap(({ breached }) => breached)])].slice(0, MOST.paths);
  return [...groupedBy(own, ({ kind }) => kind).values()].flatMap((alike) => {
    const sound = alike.filter(({ outline }) => outline.size > 0);
    if (sound.length < alike.length / 2) return [];
    return sound.map((it) => ({ ...it, outline: without(it.outline, judged) }));
  });
}
