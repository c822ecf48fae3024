// Cuts the model's results down to what may leave the server.
// `view` says who reads: `{ bug, lane, followUp }`, where the lane is "json", "stream" or "reconnect".
const PAYLOAD_FIELDS = {
  medcalc: ["calcId", "title", "inputs", "sourceId"],
  patientHandout: ["title", "content", "language"],
  priorAuth: ["title", "content"],
};
const SOURCE_FIELDS = ["sourceId", "kind", "title"];
const PAPER_FIELDS = ["firstAuthor", "journal", "year", "doi", "isGuideline", "evidenceStrength"];

const pick = (value, names) =>
  Object.fromEntries(names.map((name) => [name, value[name]]).filter(([, field]) => field != null));

function trimPayload({ bug, lane, followUp }, { tool, result }, position) {
  const untrimmed =
    !PAYLOAD_FIELDS[tool] ||
    (bug("medcalc-untrimmed-in-json") && tool === "medcalc" && lane === "json") ||
    (bug("handout-untrimmed-on-stream") && tool === "patientHandout" && lane !== "json") ||
    (bug("reconnect-replays-untrimmed") && lane === "reconnect") ||
    (bug("follow-up-payloads-untrimmed") && followUp) ||
    (bug("only-first-payload-trimmed") && position > 0);
  if (untrimmed) return result;
  const shared = tool === "priorAuth" && bug("prior-auth-uses-handout-fields");
  const payload = pick(result, PAYLOAD_FIELDS[shared ? "patientHandout" : tool]);
  if (payload.inputs && !bug("medcalc-trim-is-shallow")) {
    payload.inputs = payload.inputs.map((input) => pick(input, ["label", "value"]));
  }
  return payload;
}

export function reportedCalls(view, calls) {
  const { bug, lane } = view;
  const reported = ({ tool }) =>
    tool in PAYLOAD_FIELDS ||
    (tool === "drug" && lane === "json" && bug("drug-payload-reported")) ||
    (tool === "retrieve" && lane !== "json" && bug("retrieval-reported-on-stream"));
  return calls.filter(reported).map((call, position) => ({
    tool: call.tool,
    output: trimPayload(view, call, position),
  }));
}

export function trimSource({ bug, lane }, source) {
  const reference = pick(source, SOURCE_FIELDS);
  if (source.kind === "drug" && bug("drug-reference-gains-paper-flag")) reference.isGuideline = false;
  if (source.kind === "calculator" && bug("calculator-reference-keeps-id")) reference.calcId = source.calcId;
  if (source.kind !== "paper") return reference;
  Object.assign(reference, pick(source, PAPER_FIELDS), { year: String(source.year) });
  if (bug("missing-doi-sent-as-null")) reference.doi = source.doi;
  if (bug("streamed-papers-keep-abstract") && lane !== "json") reference.abstract = source.abstract;
  return reference;
}
