import type { Call } from "../call.ts";
import type { Piece, Wire } from "../render/reply.ts";
import { totalDelay } from "../render/wire.ts";
import type { Edit } from "./edit.ts";
import { when } from "./when.ts";

/** A condition for `when`: the reply is a stream. Known from the `reply` stage on. */
export function sendsStream(call: Call): boolean {
  return call.reply?.frames !== undefined;
}

/** Confines edits to streams. */
export const inStreams = (...edits: Edit[]): Edit => when(sendsStream, ...edits);

export function editPieces(change: (pieces: Piece[], call: Call) => Piece[]): Edit {
  return { wire: (wire, call) => ({ ...wire, pieces: change(wire.pieces, call) }) };
}

/** Rewrites the text of each piece: a whole frame with its line ends, or a whole body. Use it before splitting. */
export function editText(change: (text: string, index: number) => string | Buffer): Edit {
  return editPieces((pieces) =>
    pieces.map((piece, index) => ({ ...piece, bytes: Buffer.from(change(piece.bytes.toString(), index)) })),
  );
}

/** Cuts each piece at the offsets given, with a real pause at each cut so that the parts arrive apart. */
export function splitPieces(cutsOf: (bytes: Buffer) => number[], pauseMs = 1): Edit {
  return editPieces((pieces) =>
    pieces.flatMap(({ bytes, delayMs }) => {
      const cuts = cutsOf(bytes).filter((cut) => cut > 0 && cut < bytes.length);
      const starts = [0, ...new Set(cuts)].sort((a, b) => a - b);
      return starts.map((start, index) => ({
        bytes: bytes.subarray(start, starts[index + 1]),
        delayMs: index === 0 ? delayMs : pauseMs,
      }));
    }),
  );
}

/** Sends the pieces several to a write, each write when its last piece is due. By default all go in one. */
export function joinPieces(size = Number.POSITIVE_INFINITY): Edit {
  return editPieces((pieces) => {
    const joined: Piece[] = [];
    for (let at = 0; at < pieces.length; at += size) {
      const group = pieces.slice(at, at + size);
      joined.push({ bytes: Buffer.concat(group.map((piece) => piece.bytes)), delayMs: totalDelay(group) });
    }
    return joined;
  });
}

export function pauseMidAnswer(ms: number): Edit {
  return inStreams(editPieces((pieces) => pieces.map((it, at) => (at === 5 ? { ...it, delayMs: ms } : it))));
}

export function endWith(ending: Wire["ending"]): Edit {
  return { wire: (wire) => ({ ...wire, ending }) };
}

/** Stops after so many pieces; a negative count is from the end. The answer itself goes on, and can be resumed. */
export function cutAfter(count: number, ending: Wire["ending"]): Edit {
  // Clients discard what they have not yet read when a reset comes, so they are given a moment.
  const pause: Piece[] = ending === "reset" && count !== 0 ? [{ bytes: Buffer.alloc(0), delayMs: 20 }] : [];
  return { wire: (wire) => ({ ...wire, pieces: [...wire.pieces.slice(0, count), ...pause], ending }) };
}

/** Compresses each body whose request offers gzip. */
export function gzip(mode: NonNullable<Wire["gzip"]>): Edit {
  return {
    wire: (wire, call) =>
      wire.pieces.length > 0 && call.headers["accept-encoding"]?.includes("gzip")
        ? { ...wire, gzip: mode }
        : wire,
  };
}

export function renameHeaders(change: (name: string) => string): Edit {
  return {
    wire: (wire) => ({ ...wire, headers: wire.headers.map(([name, value]) => [change(name), value]) }),
  };
}
