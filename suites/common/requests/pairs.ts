// A request with one odd thing in it shows nothing of the order in which a server looks, or of what it does with a large
// body. So free requests cover pairs of odd things, as paid turns cover pairs of settings.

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
 * Requests with an oddity from each list, where the first decides what is owed. `full` sends every pair. The other
 * profiles send each oddity at least once, with its partners in turn.
 */
export function pairsOf(first: Oddity[], second: Oddity[], base: JsonObject, profile: Profile): Outgoing[] {
  const isInTurn = (a: number, b: number): boolean => a % second.length === b || b % first.length === a;
  return first.flatMap((one, a) =>
    second.flatMap((other, b): Outgoing[] => {
      if (profile !== "full" && !isInTurn(a, b)) return [];
      const { fields: _, spoil = String, purpose = "valid", ...intent } = { ...other, ...one };
      const body = { ...base, stream: (a + b) % 2 === 1, ...other.fields, ...one.fields };
      return [
        { ...intent, purpose, label: `${one.label}, with ${other.label}`, text: spoil(JSON.stringify(body)) },
      ];
    }),
  );
}
