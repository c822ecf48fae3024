// The checks on HTTP that both APIs share: statuses, media types, server errors, availability and the lane.

import { dig } from "../../lib/basics/json.ts";
import { CONTENT_TYPE, type FaultMark, FRAME_TYPE, markAt, STATUS } from "../../lib/model/checks/mark.ts";
import { quoted } from "../../lib/model/checks/quote.ts";
import { describeEnding, type Exchange } from "../../lib/model/runs/exchange.ts";
import { hostReplyOf } from "../../lib/wire/hosts.ts";
import { streamOf } from "../../lib/wire/read.ts";
import { COURSES, courseOf, isFailureFrame, type Trouble, troubleOf } from "../../lib/wire/trouble.ts";
import { answers } from "../shared/subjects/answer.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { isJson, postsByStatus, sentRequests, statusChecks } from "../shared/subjects/reply.ts";
import { reference, type Section, someOfEach, type Topic, withUsual } from "../shared/topic.ts";
import { requiredHeaders, v3Headers } from "./headers.ts";
import { routeChecks } from "./routes.ts";

/** The suite provokes 429s on the low-quota key, so its requests are left out of the rate of transient errors. */
const ordinaryRequests = sentRequests.where(
  ({ exchange }) => exchange.intent.key !== "rateLimited" && !exchange.bodyOnly,
);

function nameOfTrouble(exchange: Exchange): string | undefined {
  const trouble = troubleOf(exchange);
  const names: Partial<Record<Trouble, string>> = {
    cut: "a cut connection",
    unreachable: "no connection",
    "error-frame": "an error frame",
  };
  return trouble && (names[trouble] ?? String(exchange.response?.status));
}

function troubleMark(exchange: Exchange): FaultMark {
  const frame = streamOf(exchange)?.frames.find(isFailureFrame);
  if (frame) return frame.type === "finish" ? markAt("/finishReason") : FRAME_TYPE;
  return exchange.ending.kind === "complete" ? STATUS : { in: "ending" };
}

const statuses: Section = ({ contract }, api) => {
  const { responses } = contract[api];
  const probes = someOfEach(api);
  const { must, should } = withUsual({ source: reference(api, "responses"), probes });
  return [
    must(`${api}.http.status`, {
      statement: "A POST gets only documented statuses",
      yieldsTo: statusChecks(api),
      over: postsByStatus,
      test({ status, headers }) {
        if (responses.has(status)) return undefined;
        const redirect = headers.location
          ? `; it redirects to ${quoted(headers.location)}, which was not followed`
          : "";
        return {
          path: String(status),
          got: String(status),
          mark: STATUS,
          message: `the server answered ${status}, which is not a documented status${redirect}`,
        };
      },
    }),

    must(`${api}.http.media-type`, {
      statement: "Each response has the Content-Type documented for it",
      // The auth checks judge a 401's.
      over: postsByStatus.where(({ status }) => responses.has(status) && status !== 401),
      test(reply) {
        const { status, ok, headers, mediaType, exchange } = reply;
        const documented = responses.get(status)?.mediaTypes ?? [];
        const byBody = streamOf(exchange) ? "text/event-stream" : isJson(reply) && "application/json";
        const due = ok && byBody ? [byBody] : documented;
        if (due.includes(mediaType)) return undefined;
        return {
          path: due[0],
          mark: CONTENT_TYPE,
          expected: due.join(" or "),
          got: quoted(headers["content-type"]),
          message: `the ${status}'s Content-Type is ${quoted(headers["content-type"])}, not ${due.join(" or ")}`,
        };
      },
    }),

    must(`${api}.http.no-server-error`, {
      statement: "No request ends in a 500, an error frame or a cut connection on every try",
      source: reference(api, "responses 200 and 500"),
      probes: [...probes, `${api}.ask.*`],
      yieldsTo: statusChecks(api),
      over: sentRequests.where(
        ({ exchange }) =>
          exchange.operation === "chat" &&
          exchange.intent.purpose !== "aside" &&
          troubleOf(exchange) !== "gateway" &&
          (exchange.response || exchange.ending.kind === "cut"),
      ),
      test({ exchange }, evidence) {
        const [trouble, stream] = [troubleOf(exchange), streamOf(exchange)];
        // A stream that stops short is judged by the check on its ending.
        const broken = !stream && ["cut", "garbled"].includes(exchange.ending.kind);
        if (trouble !== "server-error" && trouble !== "error-frame" && !broken) return undefined;
        const frame = stream?.frames.find(isFailureFrame);
        const failure = frame?.type === "finish" ? 'the finishReason "error"' : `an ${frame?.type} frame`;

        const got = frame ? failure : broken ? describeEnding(exchange.ending) : "500";
        const mark = troubleMark(exchange);
        const message = broken ? got : `the server ${frame ? "ended the stream with" : "answered"} ${got}`;
        if (exchange.ending.kind === "garbled") return { mistake: "malformed", got, mark, message };
        const course = courseOf(exchange, evidence);
        const mistake = course !== "lasting" ? "transient" : frame ? "unexpected" : broken ? "cut" : "failed";
        return { mistake, got, mark, frame: frame?.number, message: `${message}; ${COURSES[course]}` };
      },
    }),

    should(`${api}.http.available`, {
      statement:
        "A request gets through on its first try, with no 429, 500, gateway error, error frame or cut connection",
      source: `${reference(api, "responses")}; availability is customary`,
      probes: [...probes, `${api}.body.*`],
      byRate: true,
      over: ordinaryRequests,
      test({ exchange }) {
        const got = nameOfTrouble(exchange);
        const frame = streamOf(exchange)?.frames.find(isFailureFrame)?.number;
        const host = hostReplyOf(exchange);
        const from = host && ` from ${host.name.replace(/^A /, "a ")}`;
        const message = `got ${got}${host ? `${from}. ${host.remedy.slice(0, -1)}` : ""}`;
        return got && { path: got + (from ?? ""), got, frame, mark: troubleMark(exchange), message };
      },
    }),

    must(`${api}.http.lane`, {
      statement: "An answer is streamed unless stream is false, and then it is one JSON body",
      source: reference(api, "request field stream"),
      probes: [`${api}.ask.*`],
      over: answers.where((it) => !it.exchange.bodyOnly && (it.stream || it.json), "no answer could be read"),
      cases: BOTH_LANES,
      test({ lane, sent }) {
        const asked = dig(sent, "stream");
        if (asked !== undefined && typeof asked !== "boolean") return undefined;
        return (lane === "json") === (asked === false)
          ? undefined
          : {
              mistake: lane === "json" ? "missing" : "unexpected",
              path: "a stream",
              message:
                lane === "json"
                  ? `the server sent one JSON body, where a stream was due, since stream was ${asked ?? "left out"}`
                  : "the server sent a stream, though the request had stream false",
            };
      },
    }),
  ];
};

export const http: Topic = { both: [statuses, requiredHeaders, routeChecks], v3: [v3Headers] };
