import { changeStatus, editStatus } from "../../lib/mock/edits/replies.ts";
import { withoutGate, withSettings } from "../../lib/mock/edits/requests.ts";
import { when } from "../../lib/mock/edits/when.ts";
import { textReply } from "../../lib/mock/render/reply.ts";
import { ACCOUNTS, MOCK_KEYS } from "../../lib/mock/route/accounts.ts";
import { DEFAULT_SETTINGS } from "../../lib/mock/route/settings.ts";
import { type Faults, setErrorCode } from "../shared/fault-kit.ts";

const asMain = { account: () => ACCOUNTS.main };

export const both: Faults["both"] = {
  "auth.wrong-key": {
    "any-key-accepted": when(({ key }) => Boolean(key), { account: (account) => account ?? ACCOUNTS.main }),
    "key-prefix-accepted": when(({ key }) => key === `${MOCK_KEYS.main}x`, asMain),
    "key-case-ignored": when(({ key }) => key?.toLowerCase() === MOCK_KEYS.main, asMain),
    "wrong-key-gets-403": when(({ key }) => key !== undefined, changeStatus(401, 403)),
    "wrong-key-gets-json": when(
      ({ key }) => key !== undefined,
      editStatus(401, () => ({ text: '{"error":"no"}', headers: { "content-type": "application/json" } })),
    ),
  },
  "auth.missing-key": {
    "no-key-accepted": when(({ key, route }) => key === undefined && route === "chat", asMain),
    "no-key-gets-other-body": when(
      ({ key }) => key === undefined,
      editStatus(401, () => ({ text: "Key required" })),
    ),
  },
};

export const v3: Faults["v3"] = {
  "v3.auth.access": {
    "access-not-checked": withoutGate("access"),
    "no-access-gets-401": when(
      { code: "access_not_enabled" },
      editStatus(403, () => textReply(401, "Unauthorized")),
    ),
    "no-access-with-tool-code": when({ code: "access_not_enabled" }, setErrorCode("tool_not_enabled")),
  },
};

export const v2: Faults["v2"] = {
  "v2.auth.wrong-key": {
    "body-checked-before-key": withSettings({ gates: ["body", ...DEFAULT_SETTINGS.gates] }),
  },
};
