import { validBodies } from "../../../lib/generate/valid.ts";
import { mistakenBodies } from "../../common/requests/invalid-bodies.ts";
import { reference, type Topic } from "../../topic.ts";
import { plainBody } from "../bodies.ts";

export const invalidBodies: Topic = (context) =>
  mistakenBodies("v2", context, {
    base: plainBody(context),
    twins: validBodies(context.contract.v2.request),
    baseProbe: "v2.ask.plain",
    kinds: [
      {
        id: "v2.body.metadata",
        statement: "metadata that is absent or not an object gets 400",
        source: reference("v2", "schema ChatRequest"),
        covers: ({ path }) => path[0] === "metadata" && path.length === 1,
      },
      {
        id: "v2.body.metadata-fields",
        statement: "metadata with a required field absent, or any documented field wrong, gets 400",
        source: reference("v2", "schema ChatMetadata"),
        covers: ({ path }) => path[0] === "metadata",
      },
      {
        id: "v2.body.context",
        statement: "A context that is neither a string nor a list of valid turns gets 400",
        source: reference("v2", "schema ConversationTurn"),
        covers: ({ path }) => path[0] === "context",
      },
    ],
  });
