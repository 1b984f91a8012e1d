// Reporting how each turn starts and ends, what the model says, and each compaction.

import { FIRST, isBlock, keep, shared, textOf } from "./gateway.js";

const SILENCE = { handled: true };
const FAILED = { outcome: "block", reason: "anchorgate", message: "Anchorgate could not check this turn." };
const WAKE_UPS = { heartbeat: "heartbeat", cron: "schedule", exec: "background" };

export function guardTurns(api, gateway) {
  const verdicts = shared("verdicts", new Map()); // by run
  const sessions = shared("sessions", new Map()); // ids by keys, since `before_message_write` gets only a key

  // Three hooks start a turn, and each runtime has only some of them. The first that knows the prompt asks.
  function verdictOn(prompt, ctx, signal) {
    keep(sessions, ctx.sessionKey, ctx.sessionId);
    const known = ctx.runId && verdicts.get(ctx.runId);
    if (known) return known;
    const fields = { trigger: triggerOf(ctx), prompt, prompt_id: ctx.runId?.slice(-128), cwd: ctx.workspaceDir };
    return keep(verdicts, ctx.runId, gateway.ask("TurnStart", fields, ctx, signal));
  }

  // A turn that ends here leaves no error in the chat, and no failed job that OpenClaw would retry.
  gateway.gate("before_agent_reply", FIRST, SILENCE, async ({ cleanedBody }, ctx, signal) => {
    if (!cleanedBody || ctx.trigger === "user") return;
    if (isBlock(await verdictOn(cleanedBody, ctx, signal))) return SILENCE;
  });

  gateway.gate("before_prompt_build", FIRST, undefined, async ({ prompt }, ctx, signal) => {
    if (prompt && isBlock(await verdictOn(prompt, ctx, signal))) return;
    const context = gateway.takeContext(ctx);
    return context ? { prependContext: context } : undefined;
  });

  gateway.gate("before_agent_run", FIRST, FAILED, async ({ prompt }, ctx, signal) => {
    const answer = await verdictOn(prompt, ctx, signal);
    return isBlock(answer) ? { ...FAILED, message: answer.reason } : { outcome: "pass" };
  });

  api.on("before_message_write", ({ message }, { agentId, sessionKey }) => {
    // OpenClaw also stores a copy of what it has delivered, under its own name.
    const text = message.role === "assistant" && message.provider !== "openclaw" && textOf(message.content);
    if (text) gateway.report("AgentText", { text }, { agentId, sessionKey, sessionId: sessions.get(sessionKey) });
  });

  // No hook is given the summary. The transcript feed brings it.
  api.on("after_compaction", ({ compactedCount }, ctx) => {
    if (compactedCount !== 0) return gateway.report("PostCompact", {}, ctx);
  });

  api.on("agent_end", (_, ctx) => gateway.report("TurnEnd", {}, ctx));
}

// OpenClaw calls a subagent's task a user's turn, and a heartbeat the owner's, so neither word is believed.
function triggerOf({ trigger, inputProvenance: from, sessionKey, senderId }) {
  if (from?.kind === "inter_session") {
    return from.sourceTool?.startsWith("subagent") ? "subagent_answer" : "subagent_task";
  }
  if (from?.kind === "internal_system") return WAKE_UPS[from.sourceTool] ?? "harness";
  if (trigger !== "user") return WAKE_UPS[trigger] ?? (trigger === "memory" ? "harness" : "unknown");
  if (sessionKey?.includes(":subagent:")) return "subagent_task";
  return senderId ? "message" : "unknown";
}
