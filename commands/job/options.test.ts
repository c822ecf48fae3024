import { expect, test } from "vitest";
import { fromFlags } from "./options.ts";

test.for(["X-Team: b", "x-team : b"])(
  "a second --header %s is refused, so the first is not lost",
  (second) => {
    expect(() => fromFlags({ header: ["X-Team: a", second] })).toThrow(/x-team is given twice/);
  },
);
