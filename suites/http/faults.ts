import { insertBefore } from "../../lib/mock/edits/frames.ts";
import { changeStatus, editStatus, setHeaders } from "../../lib/mock/edits/replies.ts";
import { editBody, replyWith } from "../../lib/mock/edits/requests.ts";
import { JSON_LANE, STREAMED, when } from "../../lib/mock/edits/when.ts";
import { cutAfter } from "../../lib/mock/edits/wire.ts";
import { errorReply } from "../../lib/mock/render/errors.ts";
import { textReply } from "../../lib/mock/render/reply.ts";
import { type Faults, JSON_ANSWER, setInFrames, tolerate } from "../shared/fault-kit.ts";

const crash = editStatus(200, (_, call) => ({ ...errorReply("internal_error", call), frames: undefined }));
const CORS = setHeaders({ "access-control-allow-origin": "*" });

export const both: Faults["both"] = {
  "http.status": {
    "json-answer-is-201": when(JSON_LANE, changeStatus(200, 201)),
  },
  "http.media-type": {
    "stream-as-plain-text": when({ ...STREAMED, status: 200 }, setHeaders({ "content-type": "text/plain" })),
    "json-answer-as-html": when(JSON_ANSWER, setHeaders({ "content-type": "text/html" })),
    "400-as-plain-text": when({ status: 400 }, setHeaders({ "content-type": "text/plain" })),
  },
  "http.no-server-error": {
    "json-answer-crashes": when(JSON_LANE, crash),
    "json-answer-reset": when(JSON_ANSWER, cutAfter(0, "reset")),
    "nul-breaks-storage": when((call) => call.rawBody.includes("\\u0000"), crash),
    "failure-dressed-as-finish": setInFrames("finish", ["finishReason"], "error"),
    "error-frame-every-time": insertBefore("finish", { type: "error", errorText: "The model failed." }),
  },
  "http.available": {
    "every-eighth-gets-502": when(
      ({ index }) => index % 8 === 7,
      replyWith(textReply(502, "<h1>Bad gateway</h1>", "text/html")),
    ),
  },
  "http.lane": {
    "stream-false-ignored": tolerate(["stream"], (value) => value === false),
    "accept-picks-the-lane": editBody((body, { headers }) =>
      headers.accept === "text/event-stream" && body.stream === false ? { ...body, stream: true } : body,
    ),
    "json-by-default": tolerate(["stream"], (value) => value === undefined, false),
  },
};

export const v3: Faults["v3"] = {
  "v3.http.request-id": {
    "no-request-id-on-streams": when(STREAMED, setHeaders({ "x-vera-request-id": undefined })),
    "empty-request-id-in-json": when(JSON_ANSWER, setHeaders({ "x-vera-request-id": "" })),
  },
  "v3.http.no-request-id-on-errors": {
    "request-id-on-400": when({ status: 400 }, setHeaders({ "x-vera-request-id": "req_1" })),
    "request-id-on-429": when({ status: 429 }, setHeaders({ "x-vera-request-id": "req_1" })),
  },
  "v3.http.fresh-ids": {
    "constant-request-id": when({ status: 200 }, setHeaders({ "x-vera-request-id": "req_1" })),
  },
  "v3.http.no-cors": {
    "cors-on-preflight": when({ route: "other" }, CORS),
    "cors-on-streams": when({ ...STREAMED, status: 200 }, CORS),
    "cors-on-401": when({ status: 401 }, CORS),
  },
};
