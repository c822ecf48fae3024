import type { Tool } from "../../../lib/contract/contract.ts";
import { validEdges } from "../../../lib/generate/valid-edges.ts";
import type { JsonObject } from "../../../lib/model/json.ts";
import type { Context, Probe } from "../../../lib/run/probe.ts";
import { GZIP, LANE_NAMES } from "../../common/answers/ask.ts";
import { leavesSign, shows } from "../answers/tools.ts";
import { invitingAll } from "../bodies.ts";
import { Conversation, lacksTool, type Turn } from "./conversation.ts";

/** The choices of one tool's thread. Its second turn takes the other lane. */
interface Choices {
  streamFirst: boolean;
  gzip: boolean;
  suggestions: [first: boolean, second: boolean];
  /** The turn that invites the tool without enabling it. */
  off: { tools: "absent" | "empty" | "others"; stream: boolean; suggestions?: false };
}

/** The tools take these rows in turn. */
const CHOICES: Choices[] = [
  { streamFirst: true, gzip: true, suggestions: [true, false], off: { tools: "empty", stream: true } },
  { streamFirst: false, gzip: false, suggestions: [true, true], off: { tools: "absent", stream: true } },
  {
    streamFirst: true,
    gzip: true,
    suggestions: [false, true],
    off: { tools: "empty", stream: false, suggestions: false },
  },
  { streamFirst: false, gzip: false, suggestions: [false, true], off: { tools: "others", stream: false } },
];

function mirrored({ streamFirst, gzip, suggestions: [first, second], off }: Choices): Choices {
  const tools = off.tools === "others" ? "absent" : "others";
  return {
    streamFirst: !streamFirst,
    gzip,
    suggestions: [!first, !second],
    off: { ...off, tools, stream: !off.stream },
  };
}

/** One tool: enabled in each lane, and invited but not enabled. The full profile adds the mirror of every choice. */
export function toolThread(context: Context, tool: Tool, at: number, mirror: boolean): Probe {
  const { tools, request } = context.contract.v3;
  const { id, question } = tool;
  const row = CHOICES[at % CHOICES.length] as Choices;
  const { streamFirst, gzip, suggestions, off } = mirror ? mirrored(row) : row;
  const countries = validEdges(request.properties?.country ?? {});

  const enabled = (stream: boolean, fields: JsonObject): Turn => ({
    label: `${id}, ${LANE_NAMES[stream ? "streamed" : "json"]}`,
    tool: id,
    body: { question, ...fields, stream },
    headers: gzip ? GZIP : undefined,
    satisfied: (answer) => shows(tool, answer) || !leavesSign(tool),
    plainer: question,
  });
  const first = enabled(streamFirst, { tools: [id], suggestions: suggestions[0] });
  const second = enabled(!streamFirst, {
    // A tool that answers in text can be asked along with the others, which shows any that it brings in with it.
    question: tool.carrier === "input" ? question : invitingAll(context, tool),
    tools: [id, id],
    country: countries[(at * 3 + 1) % countries.length],
    suggestions: suggestions[1],
  });

  const others = tools.map((it) => it.id).filter((other) => other !== id);
  const disabled = (which: Choices["off"]["tools"]): Turn => ({
    label: `${id} invited, but not enabled`,
    body: { question, ...off, tools: { absent: undefined, empty: [], others }[which] },
  });
  // A reference may be carried over into later turns, so a tool with no other sign is left off before it is
  // enabled. The plain questions show nearly the same, so only the full profile pays for that.
  const leftOff = tool.reported ? "after" : mirror && "before";
  const answers = leftOff ? 3 : 2;

  return {
    id: `v3.ask.tool.${id}${mirror ? ".mirrored" : ""}`,
    round: mirror ? "variations" : "first",
    profile: mirror ? "full" : "standard",
    cost: { requests: answers, answers },
    async run(session) {
      const conversation = new Conversation(session);
      const askDisabled = async (): Promise<void> => {
        if (!session.wants("v3.tools.only-enabled")) return;
        const exchange = await conversation.ask(disabled(off.tools));
        if (off.tools === "others" && lacksTool(exchange)) await conversation.ask(disabled("empty"));
      };
      if (leftOff === "before") await askDisabled();
      if (!lacksTool(await conversation.ask(first))) await conversation.ask(second);
      if (leftOff === "after") await askDisabled();
    },
  };
}
