// Judging each tool call, and screening its result.
//
// Most calls come inside a wrapper: `tool_call`, or a script in Code Mode. OpenClaw asks about the wrapper and
// about each call inside it, but lets a plugin replace only the wrapper's result. So an inner result is screened
// as it is, and if it is withheld, the wrapper's result goes with it.

import { homedir } from "node:os";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { LAST, isBlock, shared, textOf } from "./gateway.js";
import { bareId } from "./messages.js";

const TOOL_CALL = "tool_call"; // It only passes a call on, so that call alone is reported.
const INNER_ID = /^tool_search_code:(.+):[^:]+:\d+$/;
const LATE_RESULT_MS = 2000;
const FAILED = { block: true, blockReason: "Anchorgate could not check this call, so it did not run." };

export function guardTools(api, gateway) {
  const runs = shared("runs", new Map()); // by run, then by id: the calls whose results are still to be shown
  const callsOf = ({ runId }) => runs.get(runId) ?? runs.set(runId, new Map()).get(runId);

  const screen = ({ fields, ctx }, text, isError) =>
    gateway.ask("PostToolUse", { ...fields, tool_response: text, is_error: isError }, ctx);

  // Of the `params` that plugins return, the last ones are used. We go last and return those that were judged,
  // so that no other plugin's rewriting runs unseen.
  gateway.gate("before_tool_call", LAST, FAILED, async (event, ctx, signal) => {
    const params = addressed(event, ctx);
    if (event.toolName === TOOL_CALL) {
      callsOf(ctx).set(event.toolCallId, {});
      return { params };
    }
    const fields = {
      tool_name: event.toolKind === "code_mode_exec" ? scriptTool(api.config, ctx) : event.toolName,
      tool_input: event.toolKind === "code_mode_exec" ? { ...params, command: undefined } : params,
      tool_use_id: event.toolCallId,
      cwd: workingFolder(api, ctx),
    };
    const signals = ctx.abortSignal ? [signal, ctx.abortSignal] : [signal];
    const answer = await gateway.ask("PreToolUse", fields, ctx, AbortSignal.any(signals));
    const call = { fields, ctx, wrapper: event.toolCallId?.match(INNER_ID)?.[1], ...Promise.withResolvers() };
    call.refused = isBlock(answer) && answer.reason;
    callsOf(ctx).set(event.toolCallId, call);
    if (!isBlock(answer)) return { params };
    if (answer.pending) gateway.whenDecided(answer.pending, () => wake(api, ctx));
    return { block: true, blockReason: answer.reason };
  });

  api.on("after_tool_call", ({ toolCallId, result, error }, ctx) => {
    const call = runs.get(ctx.runId)?.get(toolCallId);
    if (!call?.wrapper || call.refused) return;
    call.resolve(screen(call, innerText(result) || error || "", Boolean(error)));
    call.ended = true;
  });

  // The answers about all that this result shows.
  async function answersOn(event, ctx) {
    const { toolName, toolCallId, args, result, isError } = event;
    const calls = callsOf(ctx);
    const own = calls.get(toolCallId);
    // A script that outlasts its own call hands its output to a later `wait`.
    const isWaitedFor = (call) => toolName === "wait" && call.wrapper && !calls.has(call.wrapper);
    const inner = [...calls.values()].filter((call) => call.wrapper === toolCallId || isWaitedFor(call));
    const ran = inner.filter((call) => !call.refused);
    // OpenClaw does not wait for `after_tool_call`, which may therefore come a moment after this.
    const reported = Promise.all(ran.map((call) => call.promise));
    await Promise.race([reported, sleep(LATE_RESULT_MS, null, { ref: false })]);
    const ended = ran.filter((call) => call.ended);
    const answers = await Promise.all(ended.map((call) => call.promise));
    for (const id of [toolCallId, ...ended.map((call) => call.fields.tool_use_id)]) calls.delete(id);

    const text = textOf(result.content);
    const onlyRepeats = toolName === TOOL_CALL && inner.length > 0 && ended.length === ran.length;
    if (onlyRepeats || text === own?.refused) return answers;
    const fields = own?.fields ?? { tool_name: toolName, tool_input: args, tool_use_id: toolCallId };
    return [...answers, await screen({ fields, ctx }, answers.some(isBlock) ? "" : text, Boolean(isError))];
  }

  // If this throws, OpenClaw withholds the result.
  async function shown(event, ctx) {
    const stubs = (await answersOn(event, ctx)).filter(isBlock).map((answer) => answer.reason);
    const result = stubs.length ? { content: [textBlock(stubs.join("\n"))], details: {} } : event.result;
    const context = gateway.takeContext(ctx);
    return { result: context ? { ...result, content: [...result.content, textBlock(context)] } : result };
  }
  api.registerAgentToolResultMiddleware(shown, { runtimes: ["openclaw", "codex"] });

  api.on("agent_end", (_, { runId }) => void runs.delete(runId));
}

// A script can read a result's `details` too, and `tool_call` shows them to the model.
function innerText(result) {
  const shown = textOf(result?.content);
  const more = [];
  JSON.stringify(result?.content ? result.details : result, (_, value) => {
    const isNew = typeof value === "string" && /\s/.test(value) && !shown.includes(value);
    if (isNew && !shown.includes(JSON.stringify(value))) more.push(value);
    return value;
  });
  return [shown, ...more].filter(Boolean).join("\n");
}

const textBlock = (text) => ({ type: "text", text });

// Only QuickJS confines a script to the tools. With Node's `vm` it can do whatever OpenClaw can.
function scriptTool(config, { agentId }) {
  const own = config.agents?.entries?.[agentId]?.tools?.codeMode?.executor;
  return (own ?? config.tools?.codeMode?.executor) === "quickjs" ? "code_mode_script" : "unconfined_script";
}

// A message with no recipient goes to the current chat. Where that is a direct one, it is named, to be judged.
function addressed({ toolName, params }, { requester, channelId }) {
  const { channel, senderId } = requester ?? {};
  const isUnaddressed = ["channel", "target", "targets", "to", "channelId"].every((key) => !(key in params));
  const isDirect = senderId && channelId && bareId(channel, channelId) === senderId;
  const isReply = toolName === "message" && params.action === "send" && isUnaddressed && isDirect;
  return isReply ? { ...params, channel, target: channelId } : params;
}

// No tool hook is told where relative paths start, so this follows OpenClaw's own order.
function workingFolder({ config, runtime }, { agentId = "main", sessionKey }) {
  const session = sessionKey && runtime.agent.session.getSessionEntry({ agentId, sessionKey });
  const folder =
    session?.spawnedCwd ??
    config.agents?.entries?.[agentId]?.cwd ??
    config.agents?.defaults?.cwd ??
    session?.spawnedWorkspaceDir ??
    runtime.agent.resolveAgentWorkspaceDir(config, agentId);
  return resolve(folder.replace(/^~(?=$|\/)/, homedir()));
}

// The gateway tells the agent of the decision at its next turn, which could otherwise be half an hour away.
function wake(api, { agentId, sessionKey }) {
  const why = { source: "other", intent: "immediate", reason: "anchorgate" };
  api.runtime.system.requestHeartbeat({ ...why, agentId, sessionKey });
}
