import type { TargetError } from "../../lib/basics/setup-error.ts";
import { counted } from "../../lib/basics/text.ts";
import { NOTICE } from "../../lib/mock/content/answer.ts";
import { roleOf } from "../../lib/mock/route/accounts.ts";
import {
  CHECKLIST_VERSION,
  type Checklist,
  checklistStatus,
  type Item,
} from "../../lib/model/reports/checklist.ts";
import type { Report } from "../../lib/model/reports/report.ts";
import { apisIn, type Use, useOfApis } from "../../lib/model/reports/use.ts";
import type { Exchange } from "../../lib/model/runs/exchange.ts";
import { headline } from "../../lib/report/headline.ts";
import { runFacts } from "../../lib/report/summary.ts";
import { packageVersion } from "../../lib/system/package.ts";
import { fingerprint } from "../../lib/wire/masking/secrets.ts";
import { answerOf } from "../../suites/shared/subjects/answer.ts";
import { clientItems } from "./client-items.ts";
import { type Onboarding, WHEN_UNUSABLE } from "./next-steps.ts";
import { KEY_WORKS, serverItems, toolsOf } from "./server-items.ts";
import { personItems } from "./topics.ts";

/** What is known before anything is sent. */
export interface Applicant extends Pick<Report, "runId" | "startedAt" | "target"> {
  partner?: string;
  key?: string;
  clientReports: Report[];
}

export function makeChecklist(applicant: Applicant, run: Onboarding): Checklist {
  const [{ context, report, stated }, { clientReports, startedAt }] = [run, applicant];
  const use = apisIn(stated).length > 0 ? stated : useOfApis(report.scope.apis);
  const tools = toolsOf(run);
  const toCompare = tools?.unknown.length === 0 && !context.scope.tools;
  const items = [
    ...serverItems(run),
    ...clientItems(clientReports, use, context.contract, startedAt),
    ...personItems(apisIn(use), toCompare ? tools.has.join(", ") || "none" : undefined),
  ];
  const { unlock } = headline(report);
  const untried = counted(report.criticalUntried?.length ?? 0, "critical check");
  const { target: _, ...facts } = Object.fromEntries(runFacts(report));
  const caveat = unlock && `Onboarding did not fully test ${untried} of the server. ${unlock}`;
  const promisedTools = context.scope.tools ?? null;
  return assembled(applicant, use, { rehearsal: report.mock === true, promisedTools, caveat, items, facts });
}

/** The checklist of a run that could not begin. */
export function blockedChecklist(applicant: Applicant, stated: Use, error: TargetError): Checklist {
  const evidence = [{ text: error.message }];
  const key: Item = { ...KEY_WORKS, status: "crossed", evidence, next: WHEN_UNUSABLE[error.blame] };
  return assembled(applicant, stated, {
    rehearsal: isRehearsal(applicant, []),
    caveat: "The API could not be used, so nothing else was tested.",
    items: [key, ...personItems(apisIn(stated))],
    facts: { run: applicant.runId },
  });
}

/** Whether the target is the mock. Behind a gateway that adds the key, only the mock's own text shows that. */
export function isRehearsal({ key }: Applicant, exchanges: Exchange[]): boolean {
  return roleOf(key) !== undefined || exchanges.some((it) => answerOf(it)?.text.includes(NOTICE));
}

function assembled(
  { runId, startedAt, target, partner, key, clientReports }: Applicant,
  use: Use,
  { items, facts, ...found }: Pick<Checklist, "rehearsal" | "promisedTools" | "caveat" | "items" | "facts">,
): Checklist {
  return {
    version: CHECKLIST_VERSION,
    suiteVersion: packageVersion,
    runId,
    startedAt,
    partner: partner?.trim() || null,
    target,
    keyFingerprint: key ? fingerprint(key) : null,
    status: checklistStatus(items),
    use,
    apis: apisIn(use),
    ...found,
    items: items.map((item) => (item.status === "ticked" ? { ...item, next: undefined } : item)),
    clientReports: clientReports.map((it) => ({
      command: it.command,
      target: it.target,
      runId: it.runId,
      startedAt: it.startedAt,
    })),
    facts,
  };
}
