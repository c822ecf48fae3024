/** Fisher's exact test: the chance that all of `some` things have a trait which only `having` of `all` have. */
export function chanceOf(some: number, having: number, all: number): number {
  let chance = 1;
  for (let at = 0; at < some && chance > 0; at++) chance *= (having - at) / (all - at);
  return chance;
}
