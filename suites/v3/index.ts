import type { Topic } from "../../lib/engine/probe.ts";
import { refusal } from "../shared/refusal.ts";
import { resume } from "../shared/resume.ts";
import { textChecks } from "../shared/text.ts";
import { unparsable } from "../shared/unparsable.ts";
import { callsOf } from "./answer.ts";
import { ask } from "./ask.ts";
import { auth } from "./auth.ts";
import { freeBody, invitingAll } from "./bodies.ts";
import { contact } from "./contact.ts";
import { entitlements } from "./entitlements.ts";
import { errorBodies } from "./errors.ts";
import { http } from "./http.ts";
import { invalidBodies } from "./invalid-bodies.ts";
import { jsonLane } from "./json-lane.ts";
import { limits } from "./limits.ts";
import { payloads } from "./payloads.ts";
import { referenceFacts } from "./references.ts";
import { stream } from "./stream.ts";
import { suggestions } from "./suggestions.ts";
import { threads } from "./threads.ts";
import { tools } from "./tools.ts";
import { validBodies } from "./valid-bodies.ts";

const text: Topic = ({ contract }) => {
  const deliverables = contract.v3.tools.filter(({ carrier }) => carrier === "input").map(({ id }) => id);
  return {
    checks: textChecks(
      "v3",
      (answer) => callsOf(answer).length > 0 || deliverables.includes(answer.intent.tool ?? ""),
    ),
  };
};

/** POST /api/chat/v3, in the order that reports list it. */
export const v3: Topic[] = [
  (context) => ({ probes: [contact(context)] }),
  ask,
  auth,
  http,
  validBodies,
  invalidBodies,
  (context) => unparsable("v3", freeBody(context)),
  entitlements,
  tools,
  errorBodies,
  stream,
  jsonLane,
  text,
  payloads,
  referenceFacts,
  suggestions,
  threads,
  limits,
  () => refusal("v3", {}),
  // The stream to drop shows too, as far as it goes, that an empty list enables no tool.
  (context) => resume("v3", { question: invitingAll(context), tools: [] }),
];
