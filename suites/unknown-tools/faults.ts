import { dig, items, type Json } from "../../lib/basics/json.ts";
import { editAnswer, editPrompt } from "../../lib/mock/edits/answers.ts";
import type { Edit } from "../../lib/mock/edits/edit.ts";
import { editStatus } from "../../lib/mock/edits/replies.ts";
import { editBody, failWith, withoutGate, withTools } from "../../lib/mock/edits/requests.ts";
import { JSON_LANE, when } from "../../lib/mock/edits/when.ts";
import { errorReply } from "../../lib/mock/render/errors.ts";
import { TOOL_IDS } from "../../lib/mock/route/accounts.ts";
import { type Faults, inKnownThread, isSameQuestion, isText, whenSent } from "../shared/fault-kit.ts";

const isTool = (id: Json): boolean => isText(id) && TOOL_IDS.includes(id);

const editTools = (change: (tools: Json[]) => Json[]): Edit =>
  editBody((body) => (Array.isArray(body.tools) ? { ...body, tools: change(body.tools) } : body));

const enable = (...tools: string[]): Edit => editPrompt((it) => ({ tools: [...it.tools, ...tools] }));

export const v3: Faults["v3"] = {
  "v3.tools.unknown-id": {
    "unknown-tools-dropped": editTools((tools) => tools.filter(isTool)),
    "tool-ids-trimmed": editTools((tools) => tools.map((id) => (isText(id) ? id.trim() : id))),
    "inherited-name-accepted": editTools((tools) => tools.filter((id) => !(isText(id) && id in {}))),
    "retrieve-accepted": editTools((tools) => tools.filter((id) => id !== "retrieve")),
    "only-first-tool-validated": editTools((tools) => tools.filter((id, at) => at === 0 || isTool(id))),
    "tool-case-ignored": editTools((tools) =>
      tools.map((id) => TOOL_IDS.find((it) => isText(id) && it.toLowerCase() === id.toLowerCase()) ?? id),
    ),
    "unknown-tool-is-403-for-limited-key": when(
      ({ role, body }) => role === "noTools" && !items(dig(body, "tools")).every(isTool),
      failWith("tool_not_enabled"),
    ),
  },
  "v3.tools.not-enabled": {
    "entitlements-not-checked": withoutGate("tools"),
    "one-tool-not-gated": when({ role: "noTools" }, withTools("drug", "priorAuth")),
    "only-first-tool-entitled": whenSent(["tools", 0], "drug", withoutGate("tools")),
    "lacking-tool-gets-400": when(
      { code: "tool_not_enabled" },
      editStatus(403, (_, call) => errorReply("invalid_request_body", call)),
    ),
    "entitlements-skipped-on-follow-up": when(inKnownThread, withoutGate("tools")),
  },
  "v3.tools.consistent": {
    "two-tools-refused": when(
      (call) => call.role === "main" && new Set(items(dig(call.body, "tools"))).size > 1,
      withTools(),
    ),
  },
  "v3.tools.provisioned": {
    "key-lacks-a-listed-tool": {
      ...when({ role: "main" }, withTools(...TOOL_IDS.slice(0, -1))),
      options: { tools: [...TOOL_IDS] },
    },
  },
  "v3.tools.only-enabled": {
    "tools-on-by-default": whenSent(["tools"], undefined, enable(...TOOL_IDS)),
    "empty-list-enables-all": whenSent(["tools"], [], enable(...TOOL_IDS)),
    "medcalc-brings-drug": when({ enables: "medcalc" }, enable("drug")),
    "handout-brings-letter": when({ enables: "patientHandout" }, enable("priorAuth")),
    "country-brings-drug": whenSent(["country"], (it) => it !== undefined, enable("drug")),
    "drug-always-on": enable("drug"),
    "medcalc-on-in-json-lane": when(JSON_LANE, enable("medcalc")),
    "default-set-for-one-key": when({ role: "noTools" }, enable("drug")),
    "tools-stick-to-thread": editPrompt(({ tools }, _, { turns }) => ({
      tools: [...tools, ...turns.flatMap((turn) => turn.prompt.tools)],
    })),
    "tools-shared-by-requests-at-once": editPrompt(({ tools }, { time }, { calls }) => {
      const other = calls.findLast((it) => it.route === "chat" && it.answer && time - it.time < 100);
      return { tools: other?.answer?.tools.length ? other.answer.tools : tools };
    }),
    "first-answers-cached-without-their-tools": editAnswer((own, call, { calls }) => {
      const cached = calls.find(
        (it) => !call.followUp && !it.followUp && it.answer && isSameQuestion(it, call),
      );
      const { toolCalls, references } = cached?.answer ?? own;
      return { toolCalls, references };
    }),
  },
};
