/** The suite could not run. The message is one line that names the cause and the remedy; the exit status is 2. */
export class SetupError extends Error {
  override name = "SetupError";
  /** The options that it is about, so that the command line can say where a config file sets them. */
  options: string[] = [];

  /** The mistakes in a user's input, where there can be many. The message has each on a line of its own. */
  mistakes: string[] = [];

  listing(mistakes: string[]): this {
    this.mistakes = mistakes;
    this.message = [this.message, ...mistakes].join("\n  ");
    return this;
  }

  about(...options: string[]): this {
    if (this.options.length === 0) this.options = options;
    return this;
  }
}

/** Runs `work`, and records on any SetupError from it that these options are the cause. */
export function usingOptions<T>(options: string[], work: () => T): T {
  const mark = (error: unknown): never => {
    throw error instanceof SetupError ? error.about(...options) : error;
  };
  try {
    const result = work();
    return result instanceof Promise ? (result.catch(mark) as T) : result;
  } catch (error) {
    return mark(error);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Runs `work`, which throws only a cause, and puts `lead` before that: "Cannot read FILE: it is a folder." */
export function explaining<T>(lead: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new SetupError(`${lead}: ${messageOf(error).replace(/(?<![.?])$/, ".")}`);
  }
}

/** The target could not be used. `blame` says which part of the setup is the likely cause. */
export class TargetError extends SetupError {
  readonly blame: "network" | "key" | "url";

  constructor(blame: TargetError["blame"], message: string) {
    super(message);
    this.blame = blame;
  }
}
