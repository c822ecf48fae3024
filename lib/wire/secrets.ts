import { KEY_VARIABLES } from "../model/terms.ts";

export const MASK = "***";

/** A shorter value would be found by chance, and masking it would corrupt what is judged. */
const SHORTEST = 4;
/** Below this length a secret is masked only where it stands as a word of its own. */
const DISTINCTIVE = 12;

/** Hides keys and header values in whatever comes back. */
export class Secrets {
  readonly #pattern: RegExp | undefined;

  /** `isPublic` exempts the contract's own words: a header's value may well be `true` or `application/json`. */
  constructor(values: string[], isPublic: (word: string) => boolean = () => false) {
    const forms = values
      .flatMap(parts)
      .filter((secret) => secret.length >= SHORTEST && !/^\d{1,5}$/.test(secret) && !isPublic(secret))
      .flatMap(spellings)
      .sort((a, b) => b.length - a.length);
    const patterns = [...new Set(forms)].map((form) => {
      const literal = form.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
      return form.length < DISTINCTIVE ? `(?<![\\w-])${literal}(?![\\w-])` : literal;
    });
    this.#pattern = patterns.length > 0 ? new RegExp(patterns.join("|"), "gi") : undefined;
  }

  /** Keeps the length, so that byte offsets and their arrival times stay true. */
  text(value: string): string {
    return this.#pattern ? value.replace(this.#pattern, (found) => "*".repeat(found.length)) : value;
  }

  bytes(value: Buffer): Buffer {
    // Latin-1 maps bytes to characters one to one, so invalid UTF-8 survives to be judged.
    const text = value.toString("latin1");
    const masked = this.text(text);
    return masked === text ? value : Buffer.from(masked, "latin1");
  }
}

/** The keys in the environment, for text that comes from outside a run. */
export function environmentKeys(): Secrets {
  return new Secrets(Object.values(KEY_VARIABLES).flatMap((name) => process.env[name]?.trim() || []));
}

/** A server may echo a credential without its scheme, or one cookie of several. */
function parts(value: string): string[] {
  const token = /^(?:Bearer|Basic|Token) +(\S+)$/i.exec(value)?.slice(1) ?? [];
  const cookies = [...value.matchAll(/(?:^|; *)[\w-]+=([^;]{8,})/g)].map(([, cookie = ""]) => cookie);
  return [value, ...token, ...cookies];
}

/** The secret as JSON, a URL, HTML or Base64 would spell it. */
function spellings(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  return [
    secret,
    json,
    json.replaceAll("/", "\\/"),
    json.replace(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`),
    encodeURIComponent(secret),
    secret.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;"),
    Buffer.from(secret).toString("base64").replace(/=+$/, ""),
  ];
}
