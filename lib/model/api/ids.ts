// The ids that tie probes, exchanges and checks together. They are types, so a misspelt one does not compile.
import type { Api, Lane } from "./terms.ts";

/** What a walk can do next. */
export type StepKind =
  "ask" | "again" | "drop" | "together" | "interrupt" | "reconnect" | "reject" | "refuse" | "stranger";

/** The checks on invalid bodies. Each has probes of its own name. */
export type MistakeId =
  | `${Api}.body.${"not-object" | "not-json" | "question" | "field-types"}`
  | `v3.${`body.${"unknown-field" | "thread-id" | "country"}` | "tools.unknown-id"}`
  | `v2.body.${"metadata" | "metadata-fields" | "context"}`;

export type ProbeId =
  | `${MistakeId | `${Api}.auth.${"wrong-key" | "missing-key"}` | "v3.body.accepted"}${"" | "-variations"}`
  | `${Api}.${"contact" | "ask.plain" | `body.${"random-mistakes" | "key-twice"}` | `smoke.${"walk" | "requests" | "refusal" | "no-access" | "lacking-tool"}` | "errors.rate-limit"}`
  | `${Api}.${`refusal.${Lane}` | `onboard.${"ask" | "conversation" | "resume"}` | `brief.${string}`}`
  | `v3.${"auth.access" | "http.preflight" | "body.random-valid" | `limits.${"question" | "thread"}`}`
  | `v3.${`tools.${"not-enabled" | "unknown-id-limited-key"}` | `threads.${"unknown" | "saved" | "later-turns" | `seeded-${number | ""}`}`}`
  | `${Api}.routes.${string}`
  | `v3.ask.${"limited-key" | "other-partner" | "all-tools" | `tool.${string}`}`
  | `v2.ask.${"gzip" | "turns" | "scripts" | "long-context" | "shortest" | "random"}`
  | `v2.${"echo" | "auth.wrong-key-pairs" | `limits.${"pairs" | "oversize"}` | "body.accepted-variations" | `limits.${"too-long" | "longest"}-${Lane}`}`;

export type CheckId =
  | `own.${string}`
  | MistakeId
  | `${Api}.${`auth.${"wrong-key" | "missing-key"}` | `body.${"accepted" | "key-twice"}` | `client.${string}`}`
  | `${Api}.http.${"status" | "media-type" | "no-server-error" | "available" | "lane" | "required-headers"}`
  | `${Api}.routes.${"status" | "no-server-error" | "media-type" | "schema" | "key" | "invalid-input"}`
  | `${Api}.drift.${"missing" | "types" | "frames" | "statuses"}`
  | `${Api}.errors.${"envelope" | "extra-fields" | "no-traces" | "rate-limit" | "rate-limit-true" | "rate-limit-own"}`
  | `${Api}.stream.${"framing" | "spelling" | "frame-fields" | "text-blocks" | "live" | "no-long-silence" | "deltas"}`
  | `${Api}.json.${"schema" | "extra-fields" | "expected-fields"}`
  | `${Api}.answer.${"utf8" | "text-intact" | "not-empty" | "whole" | "lanes-alike" | "sources" | "formats"}`
  | `${Api}.${`refusal.${Lane | "ends-answer"}` | `resume.${"found" | "stream" | "private"}` | `memory.${"kept" | "private"}`}`
  | `v3.${"auth.access" | `http.${"request-id" | "no-request-id-on-errors" | "fresh-ids" | "no-cors"}`}`
  | `v3.errors.${"validation" | "validation-not-json" | "generic" | "retry-after"}`
  | `v3.tools.${"not-enabled" | "consistent" | "provisioned" | "only-enabled" | "unreported" | `delivers.${string}`}`
  | `v3.stream.${"protocol-header" | "done-last" | "one-message" | "start-first" | "tool-order"}`
  | `v3.stream.${"no-v2-events" | "known-types" | "extra-fields" | "sdk-readable"}`
  | `v3.payloads.${"trimmed" | "schema" | "source-id" | "no-text" | "references" | "not-blank" | "once" | "no-copy"}`
  | `v3.references.${"schema" | "kind-fields" | "paper-fields" | "extra-fields" | "distinct-ids" | "citations" | "both-lanes"}`
  | `v3.suggestions.${"when-asked" | "only-when-asked" | "three-questions"}`
  | `v3.threads.${"id" | "new" | "follow-up" | "unknown" | "isolated" | "busy" | "saved"}`
  | `v3.limits.${"question" | "thread"}`
  | `v2.${"threads.new" | "errors.rate-limit-headers" | `limits.${"too-long" | "longest" | "oversize"}`}`
  | `v2.echo.${"values" | "key-order" | "big-integers" | "spelling" | "null-when-absent"}`
  | `v2.stream.${"thread-info-first" | "run-id" | "finish-last" | "doi-map-final" | "headers" | "fresh-ids" | "charset"}`
  | `v2.json.${"vendor-fields" | "no-stream-headers"}`
  | `v2.references.${"fields" | "types" | "evidence-levels" | "derived-fields" | "graded-under-each-id" | "markers"}`;

type InBoth<Id> = Id extends `v2.${infer Name}` ? (`v3.${Name}` extends CheckId ? Name : never) : never;

/** The id of a check that both APIs have, without its `v3.` or `v2.`. */
export type SharedCheck = InBoth<CheckId>;

type Groups<Id> = Id extends `${infer Head}.${infer Rest}` ? `${Head}.${"*" | Groups<Rest>}` : never;

/** An id, the ids that begin with it, or a group that exists, such as `v3.ask.*`. */
export type Glob<Id extends string> = Id | `${Id}*` | Groups<Id>;
