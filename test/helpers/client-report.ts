import { loadContract } from "../../lib/contract/load.ts";
import { duties } from "../../suites/clients/catalogue.ts";
import { madeUpReport, madeUpResult } from "./made-up-report.ts";

const ALL = duties(await loadContract({}));

/** The report.json of a client test in which every check passed, but for those in `statuses`. */
export const clientTestJson = (statuses = {}, lanes = { v2: ["streamed", "json"] }, rest = {}) =>
  JSON.stringify(
    madeUpReport(
      ALL.filter(({ api }) => lanes[api]).map(({ id }) => madeUpResult(id, statuses[id] ?? "pass")),
      { command: "client", target: "python3 client.py", use: { lanes, tools: [] }, ...rest },
    ),
  );
