// Screening each message that comes in, and judging each that goes out.

import { FIRST, LAST, isBlock, shared } from "./gateway.js";
import { remember, screenHistory } from "./history.js";

const OWN_PAGE = "webchat"; // OpenClaw's own page and terminal, whose replies go to no messenger
const NOT_DELIVERED = "Anchorgate did not answer, so the agent has not seen your message. Send it again later.";
const APOLOGY = /^\S+ OpenClaw couldn't produce or deliver a reply/;
const ROUTE = ["SessionKey", "OriginatingTo", "AccountId", "ChatType", "MessageThreadId"];
const LONGEST_ROUTE = 256;
const DROPPED = { handled: true, queuedFinal: false, counts: { tool: 0, block: 0, final: 0 } };
const CANCELLED = { cancel: true, cancelReason: "Anchorgate has not let this message go." };

export function bareId(channel, address) {
  return String(address).replace(`${channel}:`, "").replace(/^user:/, "");
}

export function guardMessages(api, gateway) {
  const people = shared("people", new Map()); // by direct chat, which on some channels has an id of its own
  const refused = shared("refused", new Map()); // by chat: its last message, if that was cancelled
  const notices = shared("notices", new Set()); // our own words, which pass once

  // `before_dispatch` would do too, but it shows a forwarded message as if the sender had typed it.
  gateway.gate("reply_dispatch", FIRST, DROPPED, async ({ ctx: message, isTailDispatch }, ctx, signal) => {
    if (isTailDispatch) return; // the rest of a command that has been through here
    const channel = (message.OriginatingChannel ?? message.Surface ?? message.Provider ?? "").toLowerCase();
    const chat = `${channel}:${bareId(channel, message.OriginatingTo ?? message.From)}`;
    // Whoever has OpenClaw's own token can write on its page under any name, and the agent may have that token.
    // Such a message can name a messenger as its origin, to have the reply sent there.
    const isFromPage = [channel, message.Provider, message.Surface].includes(OWN_PAGE);
    const isRelayed = message.InputProvenance && message.InputProvenance.kind !== "external_user";
    const sender = isFromPage || isRelayed ? undefined : message.SenderId;
    if (sender && message.ChatType === "direct") people.set(chat, sender);
    const fields = message.AnchorgateRelease ?? { channel, sender, route: routeOf(message), ...wordsOf(message) };
    const answer = await gateway.ask("MessageIn", fields, {}, signal);
    remember(chat, message.MessageSid, fields.text, !isBlock(answer));
    if (!isBlock(answer)) return await screenHistory(gateway, chat, message, signal);
    ctx.recordProcessed("completed", { reason: "anchorgate" });
    ctx.markIdle("message_completed");
    const isAddressed = message.ChatType === "direct" || message.WasMentioned;
    const notice = answer.unanswered && isAddressed ? NOT_DELIVERED : answer.notice;
    // Unless a final reply is claimed, the channel tells the sender that something went wrong.
    if (!notice) return { ...DROPPED, queuedFinal: true };
    if (channel !== OWN_PAGE) notices.add(`${chat} ${notice}`);
    const queuedFinal = ctx.dispatcher.sendFinalReply({ text: notice });
    return { handled: true, queuedFinal, counts: ctx.dispatcher.getQueuedCounts() };
  });

  // As with a tool's `params`, the last `content` is the one that is used.
  gateway.gate("message_sending", LAST, CANCELLED, async (event, ctx, signal) => {
    const { content: text, to: address, threadId, replyToId } = event;
    const channel = ctx.channelId;
    const media = event.metadata?.mediaUrls ?? [];
    const chat = `${channel}:${bareId(channel, address)}`;
    if (channel === OWN_PAGE || (!media.length && notices.delete(`${chat} ${text}`))) return;
    // OpenClaw follows a cancelled reply with its own apology, which is not worth a second card. After a quick
    // approval, the reply's copy comes before the apology does.
    const isCopy = refused.get(chat) === text && !APOLOGY.test(text);
    if (!isCopy && refused.delete(chat) && APOLOGY.test(text)) return CANCELLED;
    const to = people.get(chat) ?? bareId(channel, address);
    const answer = await gateway.ask("MessageOut", { channel, to, text, media }, {}, signal);
    if (!isBlock(answer)) remember(chat, undefined, text, true);
    const isCutShort = answer.stopReason && APOLOGY.test(text);
    if (!isBlock(answer)) return { content: isCutShort ? `Anchorgate: ${answer.stopReason}` : text };
    refused.set(chat, text);
    if (answer.pending) {
      // Waiting here would hold up the session, and the operator's own messages with it. The copy that is sent
      // later comes through this hook too, and passes only if it was approved.
      const payloads = [{ text, mediaUrls: media }];
      const copy = { channel, to: address, accountId: ctx.accountId, threadId, replyToId, payloads };
      gateway.whenDecided(answer.pending, async ({ approved }) => {
        if (!approved) return;
        const { sendDurableMessageBatch } = await import("openclaw/plugin-sdk/channel-outbound");
        await sendDurableMessageBatch({ cfg: api.config, ...copy });
      });
    }
    return CANCELLED;
  });

  async function collectReleases() {
    for await (const { messages = [] } of gateway.poll("Released", {})) {
      for (const released of messages) {
        redeliver(api, released).catch((error) => api.logger.error(`anchorgate: ${released.hold}: ${error}`));
      }
    }
  }
  api.registerService({ id: "anchorgate", start: () => void collectReleases(), stop: () => gateway.stop() });
}

// The gateway keeps this with a held message. One that is too long for it is left out.
function routeOf(message) {
  const route = JSON.stringify(ROUTE.map((key) => message[key]));
  return route.length <= LONGEST_ROUTE ? route : undefined;
}

// A released message starts a turn in its own chat, as it would have. It can no longer be a command.
async function redeliver(api, { hold, channel, sender, route, text }) {
  const values = route ? JSON.parse(route) : [];
  const place = Object.fromEntries(ROUTE.flatMap((key, index) => (values[index] ? [[key, values[index]]] : [])));
  const peer = { kind: "direct", id: sender };
  const { reply, routing } = api.runtime.channel;
  await reply.dispatchReplyWithBufferedBlockDispatcher({
    cfg: api.config,
    // OpenClaw itself sends the reply to the originating chat, since this is not the surface that it came from.
    dispatcherOptions: { deliver: async () => {} },
    ctx: {
      SessionKey: place.SessionKey ?? routing.resolveAgentRoute({ cfg: api.config, channel, peer }).sessionKey,
      OriginatingTo: sender,
      ...place,
      OriginatingChannel: channel,
      Provider: api.id,
      Surface: api.id,
      From: `${channel}:${sender}`,
      SenderId: sender,
      MessageSid: `${hold}:${Date.now()}`,
      Body: text,
      WasMentioned: true,
      CommandAuthorized: false,
      AnchorgateRelease: { hold, channel, sender, text },
    },
  });
}

// What the sender wrote, and what else the model is shown with it.
function wordsOf(message) {
  const text = message.BodyForCommands?.trim() ? message.BodyForCommands : (message.RawBody ?? message.Body ?? "");
  const shown = message.BodyForAgent ?? text;
  const others = [
    shown === text ? "" : shown.replace(text, ""),
    message.ReplyToBody,
    message.ReplyToQuoteText,
    message.ThreadStarterBody,
    message.ThreadHistoryBody,
  ];
  return {
    text,
    // Messages that come in quick succession are joined, and then only the body marks a forwarded one.
    forwarded: Boolean(message.ForwardedFrom) || /^\[Forwarded from /m.test(shown),
    quoted: others.filter((each) => each?.trim()).join("\n") || undefined,
  };
}
