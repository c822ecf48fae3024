import { memory } from "../common/answers/memory.ts";
import { refusal } from "../common/answers/refusal.ts";
import { resume } from "../common/answers/resume.ts";
import { textChecks } from "../common/answers/text.ts";
import { auth, expectUnauthorized } from "../common/requests/auth.ts";
import { EMPTY_BODY, makeContact } from "../common/requests/contact.ts";
import { httpChecks } from "../common/requests/http.ts";
import { unparsable } from "../common/requests/unparsable.ts";
import { reference, type Topic } from "../topic.ts";
import { ask } from "./answers/ask.ts";
import { jsonLane } from "./answers/json-lane.ts";
import { references } from "./answers/references.ts";
import { stream } from "./answers/stream.ts";
import { plainBody, richMetadata } from "./bodies.ts";
import { echo } from "./requests/echo.ts";
import { errorBodies } from "./requests/errors.ts";
import { invalidBodies } from "./requests/invalid-bodies.ts";
import { limits } from "./requests/limits.ts";
import { pairs } from "./requests/pairs.ts";
import { validBodies } from "./requests/valid-bodies.ts";

const cost = { requests: 1, answers: 0 };

/** POST /api/chat/v2, in the order that reports list it. */
export const v2: Topic[] = [
  (context) => [
    {
      id: "v2.contact",
      round: "contact",
      cost,
      witnesses: [EMPTY_BODY],
      run: (it) => makeContact(context, it),
    },
  ],
  (context) =>
    auth("v2", plainBody(context), {
      statement: "No key header gets 401 with the plain text Unauthorized",
      test: expectUnauthorized,
    }),
  (context) => httpChecks("v2", context),
  ask,
  validBodies,
  invalidBodies,
  (context) => unparsable("v2", plainBody(context)),
  errorBodies,
  echo,
  stream,
  jsonLane,
  () => textChecks("v2", () => false),
  references,
  limits,
  pairs,
  (context) =>
    refusal(
      "v2",
      context,
      { metadata: richMetadata(context, context.scope.seed) },
      { otherwise: ["v2.limits.too-long-streamed"] },
    ),
  () => memory("v2", reference("v2", "request field context"), ["v2.ask.*"]),
  () => resume("v2", ["v2.ask.plain", "v2.ask.turns"]),
];
