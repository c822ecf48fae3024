export { guide, reference } from "../topic.ts";
