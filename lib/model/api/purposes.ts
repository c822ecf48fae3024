interface PurposeTraits {
  /**
   * What a correct server gives it: an `answer` from the model, an `error` that its body has earned, or an `other`
   * response, such as one that its key or its thread decides.
   */
  owed: "answer" | "error" | "other";
  /** One rule of the server decides its status, and no other fault, model or clock can change that. */
  fixedStatus: boolean;
}

/** Each kind of case that a request can try. Checks pick their exchanges by it. */
export const PURPOSES = {
  contact: { owed: "other", fixedStatus: false },
  witness: { owed: "other", fixedStatus: false },
  aside: { owed: "other", fixedStatus: false },
  preflight: { owed: "other", fixedStatus: true },
  exhaust: { owed: "other", fixedStatus: false },
  "after-wait": { owed: "other", fixedStatus: false },
  "too-soon": { owed: "other", fixedStatus: false },
  bystander: { owed: "other", fixedStatus: false },
  "other-lane": { owed: "other", fixedStatus: false },
  client: { owed: "other", fixedStatus: false },
  traffic: { owed: "other", fixedStatus: false },
  "wrong-key": { owed: "other", fixedStatus: true },
  "empty-key": { owed: "other", fixedStatus: true },
  "missing-key": { owed: "other", fixedStatus: true },
  "no-access": { owed: "other", fixedStatus: true },
  "lacking-tool": { owed: "other", fixedStatus: false },
  valid: { owed: "other", fixedStatus: false },
  invalid: { owed: "error", fixedStatus: true },
  unparsable: { owed: "error", fixedStatus: true },
  "key-twice": { owed: "other", fixedStatus: false },
  echo: { owed: "other", fixedStatus: false },
  "too-long": { owed: "error", fixedStatus: false },
  longest: { owed: "answer", fixedStatus: false },
  question: { owed: "answer", fixedStatus: false },
  refused: { owed: "other", fixedStatus: false },
  filling: { owed: "answer", fixedStatus: false },
  busy: { owed: "other", fixedStatus: false },
  "unknown-thread": { owed: "other", fixedStatus: true },
  "foreign-thread": { owed: "other", fixedStatus: false },
  route: { owed: "other", fixedStatus: false },
  "route-by-id": { owed: "other", fixedStatus: false },
  resume: { owed: "other", fixedStatus: false },
  "resume-as-stranger": { owed: "other", fixedStatus: false },
} as const satisfies Record<string, PurposeTraits>;

export type Purpose = keyof typeof PURPOSES;
