import type { Api } from "../../lib/model/terms.ts";

/** A place in an API's reference page. */
export function reference(api: Api, place: string): string {
  return `${api} reference, ${place}`;
}

/** A section of the v3 guide. */
export function guide(section: string): string {
  return `Agentic tools, "${section}"`;
}
