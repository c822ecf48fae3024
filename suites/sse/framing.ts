import { groupedBy } from "../../lib/basics/grouped.ts";
import { memoize } from "../../lib/basics/memoize.ts";
import type { Operation } from "../../lib/contract/contract.ts";
import type { Schema } from "../../lib/contract/schema.ts";
import type { Problem } from "../../lib/contract/validate.ts";
import type { Glob, ProbeId } from "../../lib/model/api/ids.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import { type Breach, unseen } from "../../lib/model/checks/outcome.ts";
import { named } from "../../lib/model/checks/quote.ts";
import type { Frame } from "../../lib/model/runs/exchange.ts";
import { framedStreams, framingFault, streams } from "../shared/subjects/answer.ts";
import { breachesOf } from "../shared/subjects/fields.ts";
import { reference, type Section, withUsual } from "../shared/topic.ts";
import { deltaCheck } from "./deltas.ts";

export function frameSchema({ frames }: Operation, type: string): Schema | undefined {
  return frames.get(type) ?? (type.startsWith("data-") ? frames.get("data-*") : undefined);
}

const withType = memoize(
  (schema: Schema): Schema =>
    schema.properties ? { ...schema, properties: { type: {}, ...schema.properties } } : schema,
);

/** Problems of the known frames, the first at each path of each type. */
export function frameBreaches(operation: Operation, frames: Frame[], kinds: Problem["kind"][]): Breach[] {
  const found = frames.flatMap(({ type = "", json, number }) => {
    const schema = frameSchema(operation, type);
    return (schema ? breachesOf(withType(schema), json, kinds) : []).map((it) => ({
      ...it,
      frame: number,
      path: `${named(type)} ${it.path}`,
      message: `in the ${named(type)} frame, ${it.message}`,
    }));
  });
  return [...groupedBy(found, ({ path }) => path).values()].flatMap(([first]) => first ?? []);
}

/** The probes that bring every kind of frame and turn. */
export const ALL_STREAMS: Record<Api, Glob<ProbeId>[]> = {
  v3: ["v3.ask.*", "v3.refusal.streamed"],
  v2: ["v2.ask.*", "v2.refusal.streamed", "v2.limits.too-long-streamed"],
};

export const framing: Section = ({ contract }, api) => {
  const { must, should } = withUsual({ source: reference(api, "response 200"), probes: ALL_STREAMS[api] });
  return [
    must(`${api}.stream.framing`, {
      statement: "Each frame is one JSON object with a string type, closed by a blank line",
      over: streams,
      test({ stream, exchange }) {
        // What is unfinished in a stream that the suite itself ended is no fault.
        const ours = exchange.ending.kind === "limit" || exchange.ending.kind === "hung-up";
        const fault = framingFault(ours ? { ...stream, unfinished: undefined } : stream, exchange.bodyOnly);
        if (stream.tooDeep || (!fault && stream.frames.length === 0)) return unseen("no frame could be read");
        return fault;
      },
    }),

    should(`${api}.stream.spelling`, {
      statement:
        'Frames are written as "data: {JSON}" and a blank line, which Vera\'s sample clients rely on',
      probes: [`${api}.ask.plain*`],
      over: framedStreams,
      test({ stream, exchange }) {
        const doubt = exchange.bodyOnly ? " (unless an editor saved the file so)" : "";
        return stream.dialects.map(({ frame, text }) => ({
          frame,
          path: text,
          message: `the stream uses ${text}${doubt}. SSE allows that, but clients written to Vera's samples may misread it`,
        }));
      },
    }),

    must(`${api}.stream.frame-fields`, {
      statement: "Frames of a known type have their fields",
      over: streams.where(({ frames }) => frames.length > 0),
      test: ({ frames }) => frameBreaches(contract[api], frames, ["invalid", "forbidden"]),
    }),

    deltaCheck(api),
  ];
};
