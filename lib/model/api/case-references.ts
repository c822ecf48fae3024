// A case reference is a made-up code in a question, such as REF-TD95M7BRJX. An answer that quotes it shows that this
// text reached the model.

/** No vowels, so that it spells nothing, and nothing that looks like another character. */
const ALPHABET = "BCDFGHJKMNPQRSTVWXZ23456789";
const [OWN, CHECK] = [7, 3];

function spell(number: number, length: number): string {
  const digit = (at: number): string =>
    ALPHABET.charAt(Math.floor(number / ALPHABET.length ** at) % ALPHABET.length);
  return Array.from({ length }, (_, at) => digit(at)).join("");
}

/** Adds three check characters, so that a reference which a model makes up is not taken for one of ours. */
function withCheck(own: string): string {
  const hash = [...own].reduce((sum, it) => (sum * 131 + it.charCodeAt(0)) % 1_000_003, 7);
  return own + spell(hash, CHECK);
}

export function caseReference(seed: number): string {
  return `REF-${withCheck(spell(seed >>> 0, OWN))}`;
}

/** Each of our case references in a text, once. A model may restyle the REF- prefix, so it is not required. */
export function caseReferencesIn(text: string): string[] {
  const found = text.match(new RegExp(`(?<![A-Z\\d])[${ALPHABET}]{${OWN + CHECK}}(?![A-Z\\d])`, "g")) ?? [];
  return [...new Set(found)].filter((it) => withCheck(it.slice(0, OWN)) === it).map((it) => `REF-${it}`);
}
