import { APIS, type Api, LANE_NAMES, LANES, type Lane } from "../api/terms.ts";

/** What a partner uses. A checklist is ready only for its own use. */
export interface Use {
  /** Each API that is used, with the lanes that it is known to be used in. */
  lanes: Partial<Record<Api, Lane[]>>;
  tools: string[];
}

export function apisIn({ lanes }: Use): Api[] {
  return APIS.filter((api) => lanes[api]);
}

/** These APIs, in no known lane. */
export function useOfApis(apis: readonly Api[], tools: string[] = []): Use {
  return { lanes: Object.fromEntries(apis.map((api) => [api, []])), tools };
}

export function unionOf(uses: Use[]): Use {
  const lanesOf = (api: Api): Lane[] =>
    LANES.filter((lane) => uses.some((it) => it.lanes[api]?.includes(lane)));
  const apis = APIS.filter((api) => uses.some(({ lanes }) => lanes[api]));
  return {
    lanes: Object.fromEntries(apis.map((api) => [api, lanesOf(api)])),
    tools: [...new Set(uses.flatMap(({ tools }) => tools))].sort(),
  };
}

export function covers(wider: Use, use: Use): boolean {
  return describeUse(unionOf([wider, use])) === describeUse(unionOf([wider]));
}

/** "v3 (streamed) and v2 (JSON), with drug, medcalc". */
export function describeUse(use: Use): string {
  const apis = apisIn(use).map((api) => {
    const lanes = use.lanes[api]?.map((lane) => LANE_NAMES[lane]).join(", ");
    return lanes ? `${api} (${lanes})` : api;
  });
  const tools = use.tools.length > 0 ? `, with ${use.tools.join(", ")}` : "";
  return `${apis.join(" and ") || "no known API"}${tools}`;
}
