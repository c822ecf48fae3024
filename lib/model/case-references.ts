// A code word is a made-up case reference in a question. An answer that quotes it shows what the model was given.

/** No vowels, so that it spells nothing, and nothing that looks like another character. */
const ALPHABET = "BCDFGHJKMNPQRSTVWXZ23456789";
const [OWN, CHECK] = [7, 3];

function spell(number: number, length: number): string {
  const digit = (at: number): string =>
    ALPHABET.charAt(Math.floor(number / ALPHABET.length ** at) % ALPHABET.length);
  return Array.from({ length }, (_, at) => digit(at)).join("");
}

/** The last characters follow from the rest, so a word that a model makes up is not taken for one of ours. */
function withCheck(own: string): string {
  return (
    own +
    spell(
      [...own].reduce((sum, it) => (sum * 131 + it.charCodeAt(0)) % 1_000_003, 7),
      CHECK,
    )
  );
}

export function caseReference(seed: number): string {
  return `REF-${withCheck(spell(seed >>> 0, OWN))}`;
}

/** Each of our words in a text, once. A model may restyle the prefix, so that is not looked for. */
export function caseReferencesIn(text: string): string[] {
  const found = text.match(new RegExp(`(?<![A-Z\\d])[${ALPHABET}]{${OWN + CHECK}}(?![A-Z\\d])`, "g")) ?? [];
  return [...new Set(found)].filter((it) => withCheck(it.slice(0, OWN)) === it).map((it) => `REF-${it}`);
}
