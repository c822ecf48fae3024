/** The suite could not run. The message is one line that names the cause and the remedy; the exit status is 2. */
export class SetupError extends Error {
  override name = "SetupError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The target could not be used, and what is to blame. */
export class TargetError extends SetupError {
  readonly blame: "network" | "key" | "url";

  constructor(blame: TargetError["blame"], message: string) {
    super(message);
    this.blame = blame;
  }
}
