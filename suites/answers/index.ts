import type { Topic } from "../shared/topic.ts";
import { damage } from "./damage.ts";
import { v2Json, v3Json } from "./json-lane.ts";
import { suggestions } from "./suggestions.ts";
import { text } from "./text.ts";
import { v2References } from "./v2-references.ts";
import { v3References } from "./v3-references.ts";

export const answers: Topic = {
  both: [text, damage],
  v3: [v3Json, v3References, suggestions],
  v2: [v2Json, v2References],
};
