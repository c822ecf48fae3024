/** The suite could not run. The message is one line that names the cause and the remedy; the exit status is 2. */
export class SetupError extends Error {
  override name = "SetupError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A name that is none of the known ones. The command line adds the one that was probably meant. */
export class UnknownName extends SetupError {
  readonly typed: string;
  readonly known: readonly string[];

  constructor(message: string, typed: string, known: readonly string[]) {
    super(message);
    this.typed = typed;
    this.known = known;
  }
}

/** The target could not be used, and what is to blame. */
export class TargetError extends SetupError {
  readonly blame: "network" | "key" | "url";

  constructor(blame: TargetError["blame"], message: string) {
    super(message);
    this.blame = blame;
  }
}
