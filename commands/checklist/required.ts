// The items that a use needs. `review` works them out itself, since a file may have lost some.

import type { Contract } from "../../lib/contract/contract.ts";
import type { Checklist, Item } from "../../lib/model/reports/checklist.ts";
import { apisIn, type Use } from "../../lib/model/reports/use.ts";
import { CLIENT_TITLES } from "./client-items.ts";
import { KEY_WORKS } from "./server-items.ts";
import { checklistTopics, personItems } from "./topics.ts";

/** Each required item that the checklist lacks, as an open one. */
export function missingItems({ items, promisedTools }: Checklist, use: Use, contract: Contract): Item[] {
  // Onboarding itself leaves out what a blocked or unfinished run could not reach.
  if (items.some(({ kind, status }) => kind === "server" && status !== "ticked")) return [];
  const required = [
    KEY_WORKS,
    { id: "apis", title: "The APIs that your key has" },
    ...(use.lanes.v3 ? [{ id: "tools", title: "The tools that your key has" }] : []),
    ...checklistTopics(contract).filter(
      ({ api, tool }) => use.lanes[api] && (!tool || use.tools.includes(tool)),
    ),
    ...Object.entries(CLIENT_TITLES).map(([part, title]) => ({ id: `client.${part}`, title })),
    ...personItems(apisIn(use), promisedTools === null ? "those that the key has" : undefined),
  ];
  return required
    .filter(({ id }) => !items.some((it) => it.id === id))
    .map(({ id, title }) => ({
      id,
      kind: "server",
      title: `The file lacks the item "${title}"`,
      status: "open",
      evidence: [],
      next: { who: "you", what: "Run onboard again." },
    }));
}
