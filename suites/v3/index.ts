import { memory } from "../common/answers/memory.ts";
import { refusal } from "../common/answers/refusal.ts";
import { resume } from "../common/answers/resume.ts";
import { textChecks } from "../common/answers/text.ts";
import { unparsable } from "../common/requests/unparsable.ts";
import { callsOf } from "../subjects/v3-answer.ts";
import { guide, type Topic } from "../topic.ts";
import { jsonLane } from "./answers/json-lane.ts";
import { payloads } from "./answers/payloads.ts";
import { referenceFacts } from "./answers/references.ts";
import { stream } from "./answers/stream.ts";
import { suggestions } from "./answers/suggestions.ts";
import { tools } from "./answers/tools.ts";
import { freeBody } from "./bodies.ts";
import { auth } from "./requests/auth.ts";
import { contact } from "./requests/contact.ts";
import { entitlements } from "./requests/entitlements.ts";
import { errorBodies } from "./requests/errors.ts";
import { http } from "./requests/http.ts";
import { invalidBodies } from "./requests/invalid-bodies.ts";
import { limits } from "./requests/limits.ts";
import { validBodies } from "./requests/valid-bodies.ts";
import { savedThread } from "./threads/saved.ts";
import { threads } from "./threads/threads.ts";
import { walks } from "./threads/walks.ts";

const text: Topic = ({ contract }) => {
  const deliverables = contract.v3.tools.filter((tool) => tool.mayReplaceText).map(({ id }) => id);
  return textChecks("v3", (answer) =>
    [answer.intent.tool, ...callsOf(answer).map(({ tool }) => tool)].some((id) =>
      deliverables.includes(id ?? ""),
    ),
  );
};

/** POST /api/chat/v3, in the order that reports list it. */
export const v3: Topic[] = [
  (context) => [contact(context)],
  walks,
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
  savedThread,
  limits,
  () =>
    memory("v3", guide("Follow-up questions"), [
      "v3.ask.*",
      "v3.threads.later-turns",
      "v3.threads.seeded-*",
      "v3.limits.thread",
    ]),
  (context) => refusal("v3", context, {}, { inWalks: ["v3.ask.plain"] }),
  () => resume("v3", ["v3.ask.*"]),
];
