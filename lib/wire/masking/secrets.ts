import { createHash } from "node:crypto";
import { escapeRegExp } from "../../basics/text.ts";
import { KEY_VARIABLES, type Keys } from "../../model/api/terms.ts";
import { maskDecoded } from "./decoded.ts";

export const MASK = "***";

/** A shorter value would be found by chance, and masking it would corrupt what is judged. */
const SHORTEST = 4;
/** Below this length a secret is masked only where it stands as a word of its own. */
const DISTINCTIVE = 12;

/** Hides keys and header values in whatever comes back, however it is escaped or divided, and in Base64. */
export class Secrets {
  readonly #pattern: RegExp | undefined;

  /** `isPublic` exempts the contract's own words: a header's value may well be `true` or `application/json`. */
  constructor(values: string[], isPublic: (word: string) => boolean = () => false) {
    const forms = values
      .flatMap(parts)
      .filter((secret) => secret.length >= SHORTEST && !/^\d{1,5}$/.test(secret) && !isPublic(secret))
      .flatMap((secret) => [
        secret,
        Buffer.from(secret).toString("base64").replace(/=+$/, ""),
        ...withinBase64(secret),
      ])
      .sort((a, b) => b.length - a.length);
    const patterns = [...new Set(forms)].map((form) => {
      const literal = escapeRegExp(form);
      return form.length < DISTINCTIVE ? `(?<![\\w-])${literal}(?![\\w-])` : literal;
    });
    this.#pattern = patterns.length > 0 ? new RegExp(patterns.join("|"), "gi") : undefined;
  }

  /** Keeps the length, so that byte offsets and their arrival times stay true. */
  text(value: string): string {
    const pattern = this.#pattern;
    return pattern
      ? maskDecoded(value, (text) => text.replace(pattern, (found) => "*".repeat(found.length)))
      : value;
  }

  /** A copy of plain data with every string masked. */
  within<T>(data: T): T {
    if (typeof data === "string") return this.text(data) as T;
    if (typeof data !== "object" || data === null) return data;
    if (Buffer.isBuffer(data)) return this.bytes(data) as T;
    if (Array.isArray(data)) return data.map((item) => this.within(item)) as T;
    return Object.fromEntries(
      Object.entries(data).map(([name, it]) => [this.text(name), this.within(it)]),
    ) as T;
  }

  bytes(value: Buffer): Buffer {
    // Latin-1 maps bytes to characters one to one, so invalid UTF-8 survives to be judged.
    const text = value.toString("latin1");
    const masked = this.text(text);
    return masked === text ? value : Buffer.from(masked, "latin1");
  }
}

/** The keys in the environment, for text that comes from outside a run. */
export function environmentSecrets(): Secrets {
  return new Secrets(keysInEnvironment());
}

/** The keys that are long enough to be masked anywhere in a report, where a key such as `test` would spoil other words. */
export function distinctiveSecrets(keys: Keys | undefined): Secrets {
  const all = keys ? Object.values(keys).map((key) => key?.trim() ?? "") : keysInEnvironment();
  return new Secrets(all.filter((key) => key.length >= DISTINCTIVE));
}

export function keysInEnvironment(): string[] {
  return Object.values(KEY_VARIABLES).flatMap((name) => process.env[name]?.trim() || []);
}

/**
 * How a secret appears inside a longer Base64 text: the characters that depend only on it, at each of the three byte
 * offsets.
 */
function withinBase64(secret: string): string[] {
  if (secret.length < DISTINCTIVE) return [];
  return [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(" ".repeat(offset) + secret);
    return bytes.toString("base64").slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
}

/** A server may echo a credential without its scheme, or one cookie of several. */
function parts(value: string): string[] {
  const token = /^(?:Bearer|Basic|Token) +(\S+)$/i.exec(value)?.slice(1) ?? [];
  const cookies = [...value.matchAll(/(?:^|; *)[\w-]+=([^;]{8,})/g)].map(([, cookie = ""]) => cookie);
  return [value, ...token, ...cookies];
}

/** Four hex digits that tell one key from another. One in 65,536 wrong guesses matches too, so it cannot reveal a key. */
export function fingerprint(key: string): string {
  return createHash("sha256").update(key).digest("hex").slice(0, 4);
}
