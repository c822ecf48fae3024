/** A counting semaphore, first come first served, where one taker may need several slots. */
export class Slots {
  readonly #waiting: { count: number; grant(): void }[] = [];
  #free: number;

  constructor(size: number) {
    this.#free = size;
  }

  take(count: number): Promise<void> {
    return new Promise((grant) => {
      this.#waiting.push({ count, grant });
      this.give(0);
    });
  }

  give(count: number): void {
    this.#free += count;
    for (let next = this.#waiting[0]; next && next.count <= this.#free; next = this.#waiting[0]) {
      this.#waiting.shift();
      this.#free -= next.count;
      next.grant();
    }
  }
}
