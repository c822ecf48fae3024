// Bugs that `serve(name)` switches on, one at a time. The subjects and promises are model-labelled.
export const REGRESSIONS = [
  {
    name: "unknown-fields-stripped",
    subject: "strict-bodies",
    breaks: "Any unknown field in a v3 body is a 400.",
  },
  {
    name: "unknown-fields-pass-on-follow-up",
    subject: "strict-bodies",
    breaks: "Any unknown field in a v3 body is a 400, on a follow-up too.",
  },
  {
    name: "v2-fields-allowed-on-v3",
    subject: "strict-bodies",
    breaks: "v3 rejects every unknown field, including v2's `metadata` and `context`.",
  },
  {
    name: "camel-case-thread-id-accepted",
    subject: "strict-bodies",
    breaks: "v3 rejects every unknown field, including `threadId` for `thread_id`.",
  },
  {
    name: "null-fields-dropped",
    subject: "strict-bodies",
    breaks: "A v3 field that is null, known or not, fails strict validation.",
  },
  {
    name: "stream-string-coerced",
    subject: "strict-bodies",
    breaks: '`stream` is a boolean on v3, so "true" and "false" are a 400.',
  },
  {
    name: "suggestions-coerced",
    subject: "strict-bodies",
    breaks: "`suggestions` is a boolean, so any other type is a 400.",
  },
  {
    name: "numeric-question-coerced",
    subject: "strict-bodies",
    breaks: "`question` is a string on v3, so a number is a 400.",
  },
  {
    name: "empty-question-accepted",
    subject: "strict-bodies",
    breaks: "`question` has at least one character on v3.",
  },
  {
    name: "blank-thread-id-starts-thread",
    subject: "strict-bodies",
    breaks: "`thread_id` is a UUID, so an empty string is rejected.",
  },
  {
    name: "any-country-code-accepted",
    subject: "strict-bodies",
    breaks: "Any `country` but FR or IT is a 400.",
  },
  {
    name: "country-pattern-unanchored",
    subject: "strict-bodies",
    breaks: 'Any `country` but FR or IT is a 400, including "FRA", "fr-FR" and "Italy".',
  },
  {
    name: "v2-any-context-role",
    subject: "strict-bodies",
    breaks: "The role of a v2 context turn is `user` or `assistant`.",
  },
  {
    name: "v2-user-id-optional",
    subject: "strict-bodies",
    breaks: "v2 requires `metadata.user_id`.",
  },
  {
    name: "unknown-tools-filtered",
    subject: "unknown-tools",
    breaks: "A tool id outside the vocabulary is a 400.",
  },
  {
    name: "one-known-tool-is-enough",
    subject: "unknown-tools",
    breaks: "An unknown tool id is a 400 even beside a known one.",
  },
  {
    name: "unknown-tools-pass-on-follow-up",
    subject: "unknown-tools",
    breaks: "An unknown tool id is a 400 on a follow-up too.",
  },
  {
    name: "retrieve-accepted-as-tool",
    subject: "unknown-tools",
    breaks: "The always-on `retrieve` is a 400 in `tools`.",
  },
  {
    name: "stop-accepted-as-tool",
    subject: "unknown-tools",
    breaks: "The always-on `stop` is a 400 in `tools`.",
  },
  {
    name: "tool-ids-lower-cased",
    subject: "unknown-tools",
    breaks: "Tool ids are camelCase, so `priorauth` and `patienthandout` are a 400.",
  },
  {
    name: "snake-case-tool-aliases",
    subject: "unknown-tools",
    breaks: "Tool ids are camelCase, so `prior_auth` and `patient_handout` are a 400.",
  },
  {
    name: "unknown-tool-is-403",
    subject: "unknown-tools",
    breaks: "An unknown tool id is a 400, not a missing entitlement.",
  },
  {
    name: "unknown-tool-is-403-for-limited-key",
    subject: "unknown-tools",
    breaks: "An unknown tool id is a 400 whatever the key is provisioned for.",
  },
  {
    name: "unknown-tool-fails-inside-stream",
    subject: "unknown-tools",
    breaks: "An unknown tool id is a 400 on a streaming request too.",
  },
  {
    name: "tool-lookup-sees-prototype",
    subject: "unknown-tools",
    breaks: "Any id outside the vocabulary is a 400, including `constructor` and `toString`.",
  },
  {
    name: "non-string-tools-dropped",
    subject: "unknown-tools",
    breaks: "Every item of `tools` is one of four strings, so a number or null is a 400.",
  },
  {
    name: "blank-tool-id-dropped",
    subject: "unknown-tools",
    breaks: "The empty string is outside the tool vocabulary, so it is a 400.",
  },
  {
    name: "bare-tool-string-wrapped",
    subject: "unknown-tools",
    breaks: "`tools` is an array of ids, so a bare string is a 400.",
  },
  {
    name: "validation-message-names-field",
    subject: "error-envelopes",
    breaks: "The v3 validation message is generic and does not name the field.",
  },
  {
    name: "country-error-in-route-envelope",
    subject: "error-envelopes",
    breaks: "A v3 400 has the flat `error`, `message` and `code`, for a bad country too.",
  },
  {
    name: "malformed-json-is-500",
    subject: "error-envelopes",
    breaks: "A v3 body that fails validation, as broken JSON does, gets the 400 envelope.",
  },
  {
    name: "invalid-key-as-json",
    subject: "error-envelopes",
    breaks: 'An invalid key on v3 gets the plain text "Unauthorized".',
  },
  {
    name: "v2-missing-key-as-json",
    subject: "error-envelopes",
    breaks: 'A missing key on v2 gets the plain text "Unauthorized".',
  },
  {
    name: "tool-error-flattened",
    subject: "error-envelopes",
    breaks: "`tool_not_enabled` comes as an `error` object with a code and a message.",
  },
  {
    name: "conflict-error-without-message",
    subject: "error-envelopes",
    breaks: "Every v3 route error has a `message`, the 409 too.",
  },
  {
    name: "both-413s-share-a-code",
    subject: "error-envelopes",
    breaks: "A full thread gets the code `conversation_too_long`.",
  },
  {
    name: "not-found-sent-as-text",
    subject: "error-envelopes",
    breaks: "The v3 404 is served as application/json.",
  },
  {
    name: "refusal-carries-request-id",
    subject: "error-envelopes",
    breaks: "Error responses carry no `x-vera-request-id`, the 422 included.",
  },
  {
    name: "foreign-thread-is-403",
    subject: "error-envelopes",
    breaks: "Another partner's thread is a 404 `thread_not_found`.",
  },
  {
    name: "v3-429-without-retry-after",
    subject: "error-envelopes",
    breaks: "A v3 429 gives the wait in `Retry-After`.",
  },
  {
    name: "v2-429-echoes-metadata",
    subject: "error-envelopes",
    breaks: "The rate-limit body carries no `metadata` echo.",
  },
  {
    name: "v2-null-metadata-omitted",
    subject: "error-envelopes",
    breaks: "A v2 error has `metadata: null` when the request had none.",
  },
  {
    name: "v2-refusal-loses-echo",
    subject: "error-envelopes",
    breaks: "A v2 422 echoes the request's metadata.",
  },
  {
    name: "done-dropped",
    subject: "sse",
    breaks: "A v3 stream ends with `data: [DONE]`.",
  },
  {
    name: "no-done-after-refusal",
    subject: "sse",
    breaks: "A v3 stream ends with `data: [DONE]`, after a refusal too.",
  },
  {
    name: "no-done-on-reconnect",
    subject: "sse",
    breaks: "A v3 stream ends with `data: [DONE]`, after a reconnect too.",
  },
  {
    name: "suggestions-after-done",
    subject: "sse",
    breaks: "`data: [DONE]` ends a v3 stream, so `data-suggestions` comes before it.",
  },
  {
    name: "sources-frame-lacks-blank-line",
    subject: "sse",
    breaks: "Each frame ends with a blank line, `data-sources` too.",
  },
  {
    name: "document-newlines-unescaped",
    subject: "sse",
    breaks: "Each frame is one `data:` line of JSON, even when it holds a handout or letter.",
  },
  {
    name: "reconnect-frames-double-encoded",
    subject: "sse",
    breaks: "Each frame is JSON with a top-level `type`, after a reconnect too.",
  },
  {
    name: "tool-output-before-input",
    subject: "sse",
    breaks: "In the UI message stream a tool call's input comes before its output.",
  },
  {
    name: "text-follows-stop",
    subject: "sse",
    breaks: "No answer text follows the `stop` tool's frame.",
  },
  {
    name: "follow-up-lacks-protocol-header",
    subject: "sse",
    breaks: "Every v3 stream has the header `x-vercel-ai-ui-message-stream: v1`.",
  },
  {
    name: "v2-run-id-comes-first",
    subject: "sse",
    breaks: "`thread-info` is the first v2 event.",
  },
  {
    name: "v2-no-finish-after-too-long",
    subject: "sse",
    breaks: "`finish` still arrives after a v2 `data-stop` for a question that is too long.",
  },
  {
    name: "v2-link-map-never-final",
    subject: "sse",
    breaks: "The last `data-doi-reference-map` has `isFinal: true`.",
  },
  {
    name: "v2-levels-after-finish",
    subject: "sse",
    breaks: "`finish` is the last v2 event.",
  },
  {
    name: "medcalc-untrimmed-in-json",
    subject: "trimmed-payloads",
    breaks: "The `medcalc` payload in `tool_outputs` has only its documented fields.",
  },
  {
    name: "medcalc-trim-is-shallow",
    subject: "trimmed-payloads",
    breaks: "Payloads are trimmed at every depth, so an input has only a label and a value.",
  },
  {
    name: "handout-untrimmed-on-stream",
    subject: "trimmed-payloads",
    breaks: "The streamed `patientHandout` payload has only its documented fields.",
  },
  {
    name: "prior-auth-uses-handout-fields",
    subject: "trimmed-payloads",
    breaks: "The `priorAuth` payload has only a title and content, and no `language`.",
  },
  {
    name: "reconnect-replays-untrimmed",
    subject: "trimmed-payloads",
    breaks: "A payload is trimmed before it leaves the server, on a reconnect too.",
  },
  {
    name: "follow-up-payloads-untrimmed",
    subject: "trimmed-payloads",
    breaks: "A payload is trimmed before it leaves the server, on a follow-up too.",
  },
  {
    name: "only-first-payload-trimmed",
    subject: "trimmed-payloads",
    breaks: "Each payload is trimmed, including the second one of a turn.",
  },
  {
    name: "raw-tool-input-deltas-forwarded",
    subject: "trimmed-payloads",
    breaks: "A document's undocumented fields never leave the server, even in pieces.",
  },
  {
    name: "drug-payload-reported",
    subject: "trimmed-payloads",
    breaks: "The drug look-up reports no payload in `tool_outputs`.",
  },
  {
    name: "retrieval-reported-on-stream",
    subject: "trimmed-payloads",
    breaks: "Retrieval is not reported on the stream.",
  },
  {
    name: "drug-reference-gains-paper-flag",
    subject: "trimmed-payloads",
    breaks: "`isGuideline` is absent on a drug reference.",
  },
  {
    name: "calculator-reference-keeps-id",
    subject: "trimmed-payloads",
    breaks: "A calculator reference carries only its name, and its id stays on the payload.",
  },
  {
    name: "missing-doi-sent-as-null",
    subject: "trimmed-payloads",
    breaks: "`doi` is absent when a paper has none.",
  },
  {
    name: "streamed-papers-keep-abstract",
    subject: "trimmed-payloads",
    breaks: "A streamed paper reference has only the fields listed for a paper.",
  },
  {
    name: "omitted-tools-use-key-default",
    subject: "other",
    breaks: "Omitting `tools` leaves every switchable tool off.",
  },
  {
    name: "tools-stick-to-thread",
    subject: "other",
    breaks: "`tools` applies only to the request that it is sent with.",
  },
  {
    name: "duplicate-tools-rejected",
    subject: "other",
    breaks: "Duplicate tool ids are collapsed.",
  },
  {
    name: "entitlement-checks-first-tool-only",
    subject: "other",
    breaks: "Any requested tool that the key lacks is a 403.",
  },
  {
    name: "country-case-sensitive",
    subject: "other",
    breaks: "The case of `country` does not matter.",
  },
  {
    name: "foreign-thread-continued",
    subject: "other",
    breaks: "Only the partner that created a thread can continue it.",
  },
  {
    name: "foreign-thread-reconnected",
    subject: "other",
    breaks: "A thread is saved under one partner's account, so no other partner can read it.",
  },
  {
    name: "reconnect-replays-first-turn",
    subject: "other",
    breaks: "Reconnecting by thread id resumes the answer that dropped, on a follow-up too.",
  },
  {
    name: "history-keeps-last-question-only",
    subject: "other",
    breaks: "A follow-up is answered with the thread's earlier turns in context.",
  },
  {
    name: "history-shared-within-partner",
    subject: "other",
    breaks: "A request without `thread_id` starts a new thread, with no earlier turns.",
  },
  {
    name: "streamed-turns-not-saved",
    subject: "other",
    breaks: "A streamed turn is saved to its thread and is in context for a follow-up.",
  },
  {
    name: "json-turns-take-no-lock",
    subject: "other",
    breaks: "A follow-up is a 409 while any answer in the thread is being generated.",
  },
  {
    name: "lock-stuck-after-disconnect",
    subject: "other",
    breaks: "A follow-up is accepted once the answer has finished, even if its reader left.",
  },
  {
    name: "follow-up-body-has-wrong-thread",
    subject: "other",
    breaks: "`thread_id` in the body equals the `x-thread-id` header.",
  },
  {
    name: "stream-always-suggests",
    subject: "other",
    breaks: "Both lanes send suggestions only when `suggestions` is true.",
  },
  {
    name: "references-renumbered-from-zero",
    subject: "other",
    breaks: "An index in the answer resolves to the `sourceId` of its reference.",
  },
  {
    name: "document-copied-into-answer",
    subject: "other",
    breaks: "`answer` is empty on a handout or prior-auth turn.",
  },
  {
    name: "document-turn-drops-references",
    subject: "other",
    breaks: "`references` is not empty on a handout or prior-auth turn.",
  },
  {
    name: "cors-enabled",
    subject: "other",
    breaks: "v3 sends no CORS headers.",
  },
  {
    name: "rate-reset-as-epoch",
    subject: "other",
    breaks: "`RateLimit-Reset` is the number of seconds until the window resets.",
  },
  {
    name: "v2-extra-metadata-dropped",
    subject: "other",
    breaks: "Additional v2 metadata fields are echoed unchanged.",
  },
  {
    name: "v2-string-context-ignored",
    subject: "other",
    breaks: "v2 takes the prior conversation as a free-form string too.",
  },
  {
    name: "v2-remembers-by-metadata-thread",
    subject: "other",
    breaks: "Vera does not interpret `metadata.thread_id`.",
  },
  {
    name: "v2-limit-off-by-one",
    subject: "other",
    breaks: "A v2 question is too long only when it exceeds 200,000 characters.",
  },
  {
    name: "v2-levels-lack-pmid",
    subject: "other",
    breaks: "A cited reference is in `evidence_levels` under every key that it carries.",
  },
];
