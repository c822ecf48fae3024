// Free requests that combine two problems, such as a wrong key and an invalid body. One problem alone cannot show which
// a server checks first, or how it treats a large body.

import type { JsonObject } from "../../../lib/model/json.ts";
import type { Profile } from "../../../lib/model/terms.ts";
import type { Outgoing } from "../../../lib/run/probe.ts";

/** One thing that is wrong or large in a request. */
export interface Oddity extends Partial<Pick<Outgoing, "purpose" | "key" | "mistake" | "noSuchThread">> {
  label: string;
  /** Fields of the body. An undefined one is left out. */
  fields?: JsonObject;
  /** Spoils the body's text. */
  spoil?(text: string): string;
}

/**
 * Requests with one oddity from each list. The one from `first` decides the expected response. The full profile sends
 * every pair. The others send each oddity at least once.
 */
export function pairsOf(first: Oddity[], second: Oddity[], base: JsonObject, profile: Profile): Outgoing[] {
  const isInTurn = (a: number, b: number): boolean => a % second.length === b || b % first.length === a;
  return first.flatMap((one, a) =>
    second.flatMap((other, b): Outgoing[] => {
      if (profile !== "full" && !isInTurn(a, b)) return [];
      const { fields: _, spoil = String, purpose = "valid", ...intent } = { ...other, ...one };
      const body = { ...base, stream: (a + b) % 2 === 1, ...other.fields, ...one.fields };
      const label = `${one.label}, with ${other.label}`;
      // A large body is slow to write, so that waits until it is sent.
      return [
        {
          ...intent,
          purpose,
          label,
          get text() {
            return spoil(JSON.stringify(body));
          },
        },
      ];
    }),
  );
}
