import type { Topic } from "../shared/topic.ts";
import { delivery } from "./delivery.ts";
import { framing } from "./framing.ts";
import { order } from "./order.ts";
import { v2Streams } from "./v2.ts";
import { v3Streams } from "./v3.ts";

export const sse: Topic = { both: [framing, order, delivery], v3: [v3Streams], v2: [v2Streams] };
