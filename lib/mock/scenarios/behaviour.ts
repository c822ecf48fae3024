import type { CheckId } from "../../model/api/ids.ts";
import type { Scope } from "../../model/runs/recording.ts";
import type { Edit } from "../edits/edit.ts";
import { all } from "../edits/when.ts";

/** A named way for the mock to behave. */
export interface Behaviour {
  name: string;
  edit: Edit;
  /** What a run must be told about such a target. `--mock` passes it on by itself. */
  options?: Partial<Scope>;
}

export interface Scenario extends Behaviour {
  summary: string;
  /** A legal scenario fails no check. The others are for clients, and refuse or break on purpose. */
  legal: boolean;
  /** The checks that it makes warn, by being legal but not customary. */
  warns?: CheckId[];
  /** Some checks may warn, depending on which requests meet its random errors. */
  mayWarn?: boolean;
}

export function legal(
  name: string,
  summary: string,
  edits: Edit | Edit[],
  rest?: Partial<Scenario>,
): Scenario {
  return { name, summary, edit: all(...[edits].flat()), legal: true, ...rest };
}

/** A legal scenario whose errors come by chance. */
export function unsteady(name: string, summary: string, edits: Edit[]): Scenario {
  return legal(name, summary, edits, { mayWarn: true });
}

export function trouble(name: string, summary: string, edits: Edit[]): Scenario {
  return { name, summary, edit: all(...edits), legal: false };
}
