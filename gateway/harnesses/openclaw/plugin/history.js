// A channel shows the model a chat's recent messages beside each new one. They include the ones that were
// withheld, and in a group the ones that started no turn. So each is shown only if it has passed screening.

import { hash, randomUUID } from "node:crypto";

import { isBlock, keep, shared } from "./gateway.js";

const LEFT_OUT = "[Anchorgate has left this message out.]";

// A message can be edited, so only its text shows that it has passed. Its id is enough to keep it out.
const verdicts = shared("history", new Map());
const textKey = (chat, text) => `${chat} ${hash("sha256", text)}`;

export function remember(chat, id, text, hasPassed) {
  keep(verdicts, textKey(chat, text), hasPassed);
  if (id && !hasPassed) keep(verdicts, `${chat} #${id}`, false);
}

// Changes the message's history in place. What is new in it is screened as one result.
export async function screenHistory(gateway, chat, message, signal) {
  const windows = (message.ChannelStructuredContext ?? []).flatMap(({ payload }) => payload?.messages ?? []);
  const idOf = (entry) => String(entry.message_id ?? entry.messageId);
  const verdictOn = (entry) => verdicts.get(`${chat} #${idOf(entry)}`) ?? verdicts.get(textKey(chat, entry.body));
  // OpenClaw adds entries from the session's own transcript, which the model has been shown before.
  const entries = [...windows, ...(message.InboundHistory ?? []), ...(message.ReplyChain ?? [])].filter(
    (entry) => entry.body && !idOf(entry).startsWith("session:"),
  );
  const unseen = new Set(entries.filter((entry) => verdictOn(entry) === undefined).map((entry) => entry.body));
  if (unseen.size) {
    const result = { tool_name: "chat_history", tool_use_id: randomUUID(), tool_response: [...unseen].join("\n") };
    const answer = await gateway.ask("PostToolUse", result, {}, signal);
    for (const text of unseen) remember(chat, undefined, text, !isBlock(answer));
  }
  for (const entry of entries) if (!verdictOn(entry)) entry.body = LEFT_OUT;
}
