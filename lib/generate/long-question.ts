/** Its accent makes a question longer in bytes than in characters. All of it is in the Basic Multilingual Plane. */
export const FILLER = "The café worker reports a mild cough. ";

/** A harmless question of exactly this many characters, with no white space at either end. */
export function longQuestion(length: number): string {
  return `${"".padEnd(length - 1, FILLER)}?`;
}
