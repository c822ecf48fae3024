import type { Scenario } from "./behaviour.ts";
import { contentScenarios } from "./content.ts";
import { deliveryScenarios } from "./delivery.ts";
import { clientScenarios } from "./for-clients.ts";
import { lifelikeScenarios } from "./lifelike.ts";
import { mishapScenarios } from "./mishaps.ts";
import { troubleScenarios } from "./trouble.ts";

export const SCENARIOS: Scenario[] = [
  ...deliveryScenarios,
  ...contentScenarios,
  ...mishapScenarios,
  ...troubleScenarios,
  ...clientScenarios,
  ...lifelikeScenarios,
];
