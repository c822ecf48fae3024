/** The title of each topic, in the order that every output lists them. Each is the folder of `suites/` with its id. */
export const TOPICS = {
  "strict-bodies": "Strict body rejection",
  "unknown-tools": "Unknown tools",
  "error-envelopes": "Error envelopes",
  sse: "SSE frames and [DONE]",
  "trimmed-payloads": "Trimmed tool payloads",
  access: "Keys and access",
  http: "Statuses and headers",
  answers: "Answers and references",
  threads: "Threads and reconnects",
  limits: "Length and rate limits",
  echo: "Metadata echo",
  drift: "Drift from earlier runs",
  clients: "Client behaviour",
  own: "Your own checks",
} as const;

export type TopicId = keyof typeof TOPICS;

export const TOPIC_IDS = Object.keys(TOPICS) as TopicId[];

/** Whose duty a check is. */
export type Side = "server" | "caller";
