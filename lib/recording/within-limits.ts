import type { Exchange } from "../model/runs/exchange.ts";
import { inMib, LIMITS } from "../wire/limits.ts";
import { streamOf } from "../wire/read.ts";
import { shareOf, takeRoom } from "../wire/room.ts";

/** Returns a function to pass a file's exchanges through, in turn. It throws once they are more than a run can hold. */
export function withinLimits(): (exchange: Exchange) => Exchange {
  // The margins are for the start of each abandoned body, which a run keeps without counting it against its limits.
  const { bytes, content, frames } = LIMITS.run;
  const room = { bytes: bytes * 1.05, content: content * 1.25, frames: frames * 1.05 };
  return (exchange) => {
    const { id, response } = exchange;
    if (!response) return exchange;
    const frames = response.body.length > LIMITS.bodyBytes ? undefined : (streamOf(exchange)?.frames ?? []);
    if (!frames || frames.length > LIMITS.frames)
      throw new Error(
        `the response of entry ${id} passes the limit of ${frames ? `${LIMITS.frames} frames` : inMib(LIMITS.bodyBytes)}. Remove that entry`,
      );
    if (takeRoom(room, shareOf(response, frames)))
      throw new Error(`by entry ${id}, it holds more than can be judged at once. Record a shorter period`);
    return exchange;
  };
}
