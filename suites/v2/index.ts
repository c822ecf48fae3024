import type { Topic } from "../../lib/engine/probe.ts";
import { makeContact } from "../shared/contact.ts";
import { httpChecks } from "../shared/http.ts";
import { refusal } from "../shared/refusal.ts";
import { resume } from "../shared/resume.ts";
import { textChecks } from "../shared/text.ts";
import { unparsable } from "../shared/unparsable.ts";
import { ask } from "./ask.ts";
import { auth } from "./auth.ts";
import { plainBody, richMetadata } from "./bodies.ts";
import { echo } from "./echo.ts";
import { errorBodies } from "./errors.ts";
import { invalidBodies } from "./invalid-bodies.ts";
import { jsonLane } from "./json-lane.ts";
import { limits } from "./limits.ts";
import { references } from "./references.ts";
import { stream } from "./stream.ts";

const contact: Topic = (context) => ({
  probes: [
    {
      id: "v2.contact",
      round: "contact",
      profile: "free",
      cost: { requests: 1, answers: 0 },
      run: (session) => makeContact(context, session),
    },
  ],
});

/** POST /api/chat/v2, in the order that reports list it. */
export const v2: Topic[] = [
  contact,
  auth,
  (context) => ({ checks: httpChecks("v2", context) }),
  ask,
  invalidBodies,
  (context) => unparsable("v2", plainBody(context)),
  errorBodies,
  echo,
  stream,
  jsonLane,
  () => ({ checks: textChecks("v2", () => false) }),
  references,
  limits,
  (context) => refusal("v2", { metadata: richMetadata(context, context.scope.seed) }),
  // The stream to drop shows too that an empty context is valid.
  (context) => resume("v2", { ...plainBody(context), context: "" }),
];
