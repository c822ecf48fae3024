// Which names in someone else's JSON may be written. A patient's name, address or number can stand as a field's name.

import type { Path } from "../../basics/json.ts";
import { counted } from "../../basics/text.ts";
import { nearest } from "./meant.ts";

/** The caller chooses the names under these. */
const CALLERS_OWN = /^(meta_?data|context)$/i;

export function isCallersOwn(parents: Path): boolean {
  return parents.some((step) => CALLERS_OWN.test(String(step)));
}

/** A name is safe if it is one of `fields` or a near miss of one, or if it reads as a programmer's and not as data. */
export function isSafeName(name: string, parents: Path, fields: string[]): boolean {
  if (!isCallersOwn(parents) && /^[a-z][A-Za-z_]{0,39}$/.test(name)) return true;
  return fields.includes(name) || (/^[A-Za-z_ -]+\d?$/.test(name) && nearest(name, fields) !== undefined);
}

/** The placeholder for a private text: only its length. */
export function lengthOf(text: string): string {
  return `[${counted(text.length, "character")}]`;
}
