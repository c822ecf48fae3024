import { createHash } from "node:crypto";
import { editAnswer, editPrompt } from "../../lib/mock/edits/answers.ts";
import { mapFrames } from "../../lib/mock/edits/frames.ts";

/** A correct server whose model and papers are as untidy as real ones: some of it varies by paper, and some by answer. */
export function untidy(seed) {
  let draws = 0;
  const roll = () => createHash("md5").update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const keeping = (value, rates) =>
    Object.fromEntries(Object.entries(value).filter(([name]) => roll() < (rates[name] ?? 1)));
  const withNulls = (value, rates) =>
    Object.fromEntries(
      Object.entries(value).map(([name, it]) => [name, roll() < (rates[name] ?? 0) ? null : it]),
    );
  return [
    editPrompt(({ tools }) => ({ tools: tools.filter(() => roll() < 0.75) })),
    editAnswer(({ references, toolCalls, evidenceLevels, usage }, { api }) => {
      const [isGraded, isIndexed, hasFigure, hasPapers] = [0.7, 0.6, 0.5, 0.9].map((rate) => roll() < rate);
      const kept = references.filter(
        ({ kind = "paper" }) => ({ paper: hasPapers, figure: hasFigure })[kind] ?? true,
      );
      const paper = (it) =>
        api === "v3"
          ? keeping(it, { doi: 0.6, evidenceStrength: Number(isGraded) })
          : withNulls(keeping(it, { doi: 0.7, pmid: Number(isIndexed) }), {
              journalTier: 0.5,
              citationCount: 0.2,
            });
      return {
        references: kept.map(paper),
        toolCalls: toolCalls.map((call) => ({
          ...call,
          payload: keeping(call.payload, { inputs: 0.6, sourceId: 0.7, language: 0.5 }),
        })),
        evidenceLevels: isGraded && hasPapers ? evidenceLevels : undefined,
        usage: usage && withNulls(usage, { input_tokens: 0.3, output_tokens: 0.3 }),
      };
    }),
    mapFrames("text-end", (frame) =>
      roll() < 0.5 ? { ...frame, providerMetadata: { cached: true } } : frame,
    ),
    mapFrames("tool-input-available", (frame) =>
      frame.toolName === "medcalc" ? { ...frame, input: { age: roll() < 0.5 ? 78 : "78" } } : frame,
    ),
  ];
}
