/** The suite could not run. The message is one line that names the cause and the remedy; the exit status is 2. */
export class SetupError extends Error {
  override name = "SetupError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
