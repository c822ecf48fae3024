import type { Contract } from "../contract/contract.ts";
import { API } from "../model/apis.ts";
import type { Exchange } from "../model/exchange.ts";
import { isPaid } from "../model/exchange.ts";
import { STEP_KINDS } from "../model/ids.ts";
import type { Json } from "../model/json.ts";
import { dig } from "../model/json.ts";
import type { Report } from "../model/report.ts";
import { LANES } from "../model/terms.ts";
import { laneOf, sentJson } from "../wire/read.ts";
import { troubleOf } from "../wire/trouble.ts";
import { toolOfTurn, toolsOf, turnOf } from "../wire/turn.ts";

/** The settings of a paid turn, each with its values. */
function settingsOf({ v3 }: Contract): [values: string[], read: (turn: Exchange) => string[]][] {
  const sent = (turn: Exchange, field: string): Json | undefined => dig(sentJson(turn), field);
  const countries = (v3.request.properties?.country?.enum ?? []).map(String);
  return [
    [[...LANES], (turn) => [laneOf(turn)]],
    [
      ["none", ...v3.tools.map(({ id }) => id)],
      (turn) => (toolsOf(turn).length > 0 ? toolsOf(turn) : ["none"]),
    ],
    [["NONE", ...countries], (turn) => [String(sent(turn, "country") ?? "none").toUpperCase()]],
    [["true", "false"], (turn) => [String(sent(turn, "suggestions") === true)]],
    [["first", "follow-up"], (turn) => [String(turnOf(turn))]],
    [["true", "false"], (turn) => [String("accept-encoding" in turn.request.headers)]],
  ];
}

function pairsOf(columns: string[][]): string[] {
  return columns.flatMap((values, at) =>
    columns
      .slice(at + 1)
      .flatMap((others, gap) => values.flatMap((a) => others.map((b) => `${at}=${a} ${at + gap + 1}=${b}`))),
  );
}

/** How many pairs of settings the whole answers in threads had, and how many kinds of step followed each other kind. */
export function coverageOf(exchanges: Exchange[], contract: Contract): Report["coverage"] {
  const steps = exchanges.filter(({ api, intent }) => API[api].threads && intent.walk !== undefined);
  if (steps.length === 0) return undefined;
  const settings = settingsOf(contract);
  const turns = steps.filter(
    (it) => isPaid(it) && it.ending.kind === "complete" && !troubleOf(it) && toolOfTurn(it) !== "stop",
  );
  const seen = new Set(turns.flatMap((turn) => pairsOf(settings.map(([, read]) => read(turn)))));
  const all = pairsOf(settings.map(([values]) => values));
  const sequences = steps.flatMap(({ intent }, at) => {
    const next = steps.slice(at + 1).find((it) => it.intent.walk === intent.walk);
    return next ? `${intent.step} ${next.intent.step}` : [];
  });
  return {
    settings: { covered: all.filter((pair) => seen.has(pair)).length, of: all.length },
    steps: { covered: new Set(sequences).size, of: STEP_KINDS.length ** 2 },
  };
}
