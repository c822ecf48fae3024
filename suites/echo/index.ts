import { dig, isObject } from "../../lib/basics/json.ts";
import { deriveSeed } from "../../lib/generate/seed.ts";
import type { Case, Subject } from "../../lib/model/checks/check.ts";
import { markAt } from "../../lib/model/checks/mark.ts";
import { type Breach, breachAt } from "../../lib/model/checks/outcome.ts";
import { responseJson, responseText, streamOf } from "../../lib/wire/read.ts";
import { plainBody, richMetadata, withFragileMetadata } from "../shared/requests/bodies.ts";
import { withStatus } from "../shared/subjects/cases.ts";
import { posts, type Reply } from "../shared/subjects/reply.ts";
import { reference, type Section, type Topic, withUsual } from "../shared/topic.ts";
import { type Difference, differences, metadataIn, type Source, spelling } from "./differences.ts";

interface Echo extends Subject {
  status: number;
  sent: Source;
  found: Difference[];
}

const { must, should } = withUsual({
  source: reference("v2", "schema ChatMetadata"),
  probes: ["v2.echo", "v2.ask.gzip", "v2.ask.turns", "v2.refusal.json", "v2.limits.too-long-json"],
});
const GENERATED = { free: 4, smoke: 1, standard: 3, full: 30 };
/** Longer than a socket's chunk, so that a body which is decoded chunk by chunk has a character cut in two. */
const MANY_CHUNKS = "高🩺".repeat(12_000);

/** The texts in a response that carry `metadata`. Stream events need not, but one that does must match. */
function carriers({ exchange, status }: Reply): { text: string; frame?: number }[] {
  const frames = streamOf(exchange)?.frames.filter(({ json }) => json?.metadata !== undefined);
  if (frames) return frames.slice(0, 100).map(({ data, number }) => ({ text: data, frame: number }));
  const carries = status !== 429 && dig(responseJson(exchange), "metadata") !== undefined;
  return carries ? [{ text: responseText(exchange) }] : [];
}

const echoes = posts.each("echoed object", "no response echoed metadata", (reply): Echo[] => {
  const { exchange, status } = reply;
  const sent = isObject(dig(reply.sent, "metadata")) && metadataIn(exchange.request.body ?? "");
  return carriers(reply).flatMap(({ text, frame }) => {
    const echoed = metadataIn(text);
    return sent && echoed
      ? { exchange, status, variant: String(status), frame, sent, found: differences(sent, echoed) }
      : [];
  });
});

/** Generated names differ from run to run, so a place has only the status, and the field if it is a fixed one. */
function breaches({ status, found }: Echo, kind: Difference["kind"]): Breach[] {
  return found
    .filter((difference) => difference.kind === kind)
    .map(({ kind: _, path, message, ...rest }) => ({
      ...rest,
      // A report shows parsed values, in which an escape cannot be seen.
      mark:
        kind === "spelling" && rest.mistake === "unexpected" ? undefined : markAt(path, { required: true }),
      path: path
        .split("/", 3)
        .join("/")
        .replace(/\/q\w+z$/, "/*"),
      message: `in the ${status} response, ${message}`,
    }));
}

/** The cases and the test of a check on one kind of difference. */
const lookingFor = (kind: Difference["kind"]): { cases: Case<Subject>[]; test(echo: Echo): Breach[] } => ({
  cases: [withStatus(200, { profile: "standard" }), withStatus(400)],
  test: (echo) => breaches(echo, kind),
});

/** Whether the suite's own test numbers were sent, and came back as numbers. */
function hasTestNumbers({ sent, found }: Echo): boolean {
  const isLost = found.some(({ kind, path }) => kind === "value" && /^\/metadata(\/big)?$/.test(path));
  return /"big":/.test(spelling(sent)) && !isLost;
}

const fragile = echoes.where(hasTestNumbers, "no response echoed the test numbers in metadata");

/** In traffic, a caller's own large integer may be rounded under any name. */
const withBigIntegers = echoes.where(
  (echo) => hasTestNumbers(echo) || echo.found.some(({ kind }) => kind === "big-integer"),
  fragile.none,
);

const metadataEcho: Section = (context) => {
  const count = GENERATED[context.scope.profile];
  return [
    must("v2.echo.values", {
      statement: "metadata comes back with the same members and values, on successes and errors",
      over: echoes,
      ...lookingFor("value"),
    }),

    must("v2.echo.key-order", {
      impact: "minor",
      statement: "metadata comes back with its keys in the same order",
      over: echoes,
      ...lookingFor("order"),
    }),

    must("v2.echo.big-integers", {
      statement: "An integer past 2^53 in metadata comes back unrounded",
      over: withBigIntegers,
      ...lookingFor("big-integer"),
    }),

    should("v2.echo.spelling", {
      statement:
        "Numbers and ASCII characters in metadata come back written as they were sent, and integer-like keys in their place",
      over: fragile,
      ...lookingFor("spelling"),
    }),

    must("v2.echo.null-when-absent", {
      statement: "An error's metadata is null when the request had none",
      source: reference("v2", "schema ChatError"),
      probes: ["v2.body.metadata", "v2.body.not-json"],
      over: posts.where(
        (reply) => !reply.ok && dig(reply.sent, "metadata") === undefined && carriers(reply).length > 0,
        "no error for a request without metadata had a metadata field",
      ),
      test: ({ exchange }) =>
        dig(responseJson(exchange), "metadata") === null
          ? undefined
          : breachAt("/metadata", "is not null, though the request had no metadata"),
    }),
    {
      // A 400 echoes too, so an empty question explores the echo for free.
      id: "v2.echo",
      cost: { requests: count, answers: 0 },
      async run(session) {
        for (let at = 0; at < count; at++) {
          const metadata = richMetadata(context, deriveSeed(session.seed, String(at)));
          const text = withFragileMetadata({
            ...plainBody(context, "v2"),
            question: "",
            stream: at % 2 === 0,
            metadata: at === 1 ? { ...metadata, note: MANY_CHUNKS } : metadata,
          });
          const label = "an empty question, with generated metadata";
          const mistake = { rule: "value", path: ["question"] } as const;
          await session.send({ purpose: "echo", label, text, mistake });
        }
      },
    },
  ];
};

export const echo: Topic = { v2: [metadataEcho] };
