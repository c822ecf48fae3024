/**
 * What long questions are padded with. The accent makes `latin` a little longer in bytes than in characters, and `wide`
 * takes three bytes for each. `sparse` is for questions that reach the model, where a run of spaces is few tokens. All of it is in the Basic Multilingual Plane, where every way of counting characters agrees.
 */
export const FILLERS = {
  latin: "The café worker reports a mild cough. ",
  sparse: `café${" ".repeat(512)}`,
  wide: "患者は軽い咳を訴えている。",
};

/** v3 states no limit, but none can be below the length of an ordinary question. */
export const SURELY_SHORT = 1000;

/** A harmless question of exactly this many characters, with no white space at either end. */
export function longQuestion(length: number, script: keyof typeof FILLERS = "latin"): string {
  return `${"".padEnd(length - 1, FILLERS[script])}?`;
}
