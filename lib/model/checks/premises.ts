// Traffic is a sample: a proxy or a file may hold only some requests, and may not say whose key each used. So a breach
// that rests on what traffic does not show only warns.

import { type Exchange, UNKNOWN_CALLER } from "../runs/exchange.ts";
import { type Breach, breachesIn, isSoft, type Outcome, type Premise } from "./outcome.ts";

/** The same outcome, with what its breaches take for granted. */
export function assuming(assumes: Premise | false | undefined, outcome: Outcome): Outcome {
  const breaches = breachesIn(outcome);
  return assumes && breaches.length > 0 ? breaches.map((it) => ({ ...it, assumes })) : outcome;
}

/** Why the recording cannot prove a breach, if it cannot. */
function doubtAbout({ assumes, slip }: Breach, { sampled, intent }: Exchange): string | undefined {
  if (!sampled) return undefined;
  if (assumes === "nothing-missing") return "a request that this traffic lacks may explain it";
  if (assumes === "known-key" && intent.caller === UNKNOWN_CALLER)
    return "this traffic does not show which key was sent, and that may explain it";
  // A habit takes for granted that no similar answer was free of the slip.
  return slip ? "the model or its sources can do this by chance" : undefined;
}

export function asFarAsProved(breach: Breach, exchange: Exchange): Breach {
  if (isSoft(breach)) return { ...breach, soft: true };
  const doubt = doubtAbout(breach, exchange);
  return doubt ? { ...breach, soft: true, message: `${breach.message}; ${doubt}` } : breach;
}
