import type { Api, Profile } from "./terms.ts";

/** What to test. It is stored with a recording, so that judging it again gives the same results. */
export interface Scope {
  profile: Profile;
  apis: Api[];
  only: string[];
  skip: string[];
  seed: number;
  /** The tools that the main key should have. */
  tools?: string[];
  questionLimit?: number;
  maxTurns?: number;
  /** Seconds of silence after which a proxy on the way would cut a stream. */
  idleTimeout: number;
  /** Checks whose warnings fail, because a partner cannot go live without them. */
  essential?: string[];
}
