import { judgeWithBaseline } from "../../lib/judge/make-report.ts";
import { apisOf } from "../../lib/model/checks/check.ts";
import { isFailure } from "../../lib/model/reports/report.ts";
import type { Exchange } from "../../lib/model/runs/exchange.ts";
import type { Recording } from "../../lib/model/runs/recording.ts";
import { isCharged } from "../../lib/wire/charge.ts";
import type { Job } from "./job.ts";

/** For `--bail`: the id of a check that has failed by the end of this exchange, and that the baseline does not excuse. */
export function failureAfter(last: Exchange, { selected, rules }: Job, soFar: Recording): string | undefined {
  const failureIn = (exchanges: Exchange[]): string | undefined =>
    judgeWithBaseline(
      selected.filter((check) => apisOf(check).includes(last.api) && check.topic !== "drift"),
      { ...soFar, exchanges },
      { ...rules, updateBaseline: false },
      false,
    ).judged.find(isFailure)?.id;
  // Judging the whole run after each free request would take longer than sending it.
  const isSuspect = isCharged(last) || failureIn([last]) !== undefined;
  return isSuspect ? failureIn(soFar.exchanges.toSorted((a, b) => a.id - b.id)) : undefined;
}
