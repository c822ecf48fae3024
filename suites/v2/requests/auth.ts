import { check } from "../../../lib/model/check.ts";
import type { Topic } from "../../../lib/run/probe.ts";
import { expectUnauthorized, auth as sharedAuth } from "../../common/requests/auth.ts";
import { reference } from "../../common/sources.ts";
import { repliesTo } from "../../subjects/reply.ts";
import { plainBody } from "../bodies.ts";

export const auth: Topic = (context) => {
  const { checks, probes } = sharedAuth("v2", plainBody(context));
  const missingKey = check({
    id: "v2.auth.missing-key",
    level: "MUST",
    statement: "No key header gets 401 with the plain text Unauthorized",
    source: reference("v2", "response 401"),
    probes: ["v2.auth.missing-key*"],
    over: repliesTo("missing-key"),
    test: expectUnauthorized,
  });
  return { checks: [...checks, missingKey], probes };
};
