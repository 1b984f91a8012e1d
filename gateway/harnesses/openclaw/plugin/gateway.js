// Asking the gateway, by way of the hook program. Without an answer, the answer is "block".

import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const FIRST = Number.MAX_SAFE_INTEGER;
export const LAST = -FIRST;

const NO_ANSWER = "Anchorgate did not answer, so this did not run. Try again later.";
const REPORT_SECONDS = 10;
const LONGEST_WAIT_SECONDS = 280; // OpenClaw aborts a run that has shown no progress for 360 seconds.
const WAITING_EVENTS = new Set(["PreToolUse", "MessageOut"]);
const HOOK_MS = (LONGEST_WAIT_SECONDS + 40) * 1000;
const LONGEST_ANSWER = 64 * 1024 * 1024;
const MOST_KEPT = 5000;
const MOST_WAITS = 20; // Each is a process.

export const isBlock = (answer) => answer.decision === "block";

// OpenClaw loads a plugin several times in one process, and one turn's hooks do not all go to the same copy.
export const shared = (name, fresh) => (globalThis[Symbol.for(`anchorgate.${name}`)] ??= fresh);

export class Gateway {
  #api;
  #contexts = shared("contexts", new Map()); // by session: what we were told once, and have not yet shown
  #reports = shared("reports", { last: Promise.resolve() });
  #waits = shared("waits", new Set());
  #stopping = new AbortController();

  constructor(api) {
    this.#api = api;
  }

  // OpenClaw lets a message pass when its hook throws or runs out of time, and its settings can shorten that
  // time. So a handler that has not answered by then answers with `refusal`.
  gate(hook, priority, refusal, handler) {
    const guarded = async (event, ctx) => {
      const done = new AbortController();
      try {
        const hooks = this.#api.config.plugins?.entries?.[this.#api.id]?.hooks;
        const allowed = hooks?.timeouts?.[hook] ?? hooks?.timeoutMs ?? HOOK_MS;
        const late = sleep(0.9 * allowed, refusal, { signal: done.signal });
        return await Promise.race([late, handler(event, ctx, done.signal)]);
      } catch (error) {
        this.#api.logger.error(`anchorgate: ${hook} failed, and was refused: ${error}`);
        return refusal;
      } finally {
        done.abort();
      }
    };
    this.#api.on(hook, guarded, { priority, timeoutMs: HOOK_MS });
  }

  // It never throws. What the agent has said is on record first, so that the watchdog sees events in order.
  async ask(event, fields, ctx = {}, signal = undefined) {
    await Promise.race([this.#reports.last, sleep(REPORT_SECONDS * 1000, null, { ref: false })]);
    const answer = await this.#exchange(event, fields, ctx, signal);
    if (answer.context) {
      this.#contexts.set(ctx.sessionId, [...(this.#contexts.get(ctx.sessionId) ?? []), answer.context]);
    }
    return answer;
  }

  // For an event that nothing waits for.
  report(event, fields, ctx) {
    return (this.#reports.last = this.#reports.last.then(async () => void (await this.#exchange(event, fields, ctx))));
  }

  // What came with an event that had no session yet goes to the next.
  takeContext({ sessionId }) {
    const keys = [...new Set([undefined, sessionId])];
    const texts = keys.flatMap((key) => this.#contexts.get(key) ?? []);
    for (const key of keys) this.#contexts.delete(key);
    return texts.join("\n");
  }

  // Calls `then` once the operator has decided, or the approval has lapsed. That allows nothing by itself.
  async whenDecided(approval, then) {
    if (this.#waits.has(approval) || this.#waits.size >= MOST_WAITS) return;
    this.#waits.add(approval);
    try {
      for await (const answer of this.poll("Wait", { approval })) {
        if (!answer.pending) return await then(answer);
      }
    } catch (error) {
      this.#api.logger.error(`anchorgate: nothing followed the decision on ${approval}: ${error}`);
    } finally {
      this.#waits.delete(approval);
    }
  }

  // Asks again and again, until the plugin is stopped. It yields nothing during an outage or a halt.
  async *poll(event, fields) {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      const answer = await this.#exchange(event, fields, {}, signal, Infinity);
      const isUsable = !isBlock(answer) && answer.continue !== false;
      if (isUsable) yield answer;
      await sleep(isUsable ? 1000 : REPORT_SECONDS * 1000, null, { ref: false });
    }
  }

  stop() {
    this.#stopping.abort();
  }

  async #exchange(event, fields, ctx, signal, patience) {
    try {
      const { command, seconds } = JSON.parse(await readFile(join(this.#api.rootDir, "hook.json"), "utf8"));
      const wanted = patience ?? (WAITING_EVENTS.has(event) ? seconds : REPORT_SECONDS);
      const payload = JSON.stringify({ hook_event_name: event, ...fields, ...this.#place(ctx) });
      const answer = JSON.parse(await run(command, Math.min(wanted, LONGEST_WAIT_SECONDS), payload, signal));
      if (answer?.constructor !== Object) throw new TypeError("the answer is not an object");
      if (answer.continue === false) this.#endTurn(ctx);
      return answer;
    } catch (error) {
      if (!patience) this.#api.logger.warn(`anchorgate: no answer to ${event} (${error.code ?? error})`);
      return { decision: "block", reason: NO_ANSWER, unanswered: true };
    }
  }

  #place({ sessionId, sessionKey, agentId = "main" }) {
    const state = this.#api.runtime.state.resolveStateDir();
    return {
      session_id: sessionId,
      agent_id: sessionKey?.match(/:subagent:([^:]+)$/)?.[1],
      transcript_path: join(state, "agents", agentId, "agent", "openclaw-agent.sqlite"),
    };
  }

  // No hook can end a turn. If this fails, the halt still refuses each call and each message.
  async #endTurn({ sessionId }) {
    try {
      if (sessionId) (await import("openclaw/plugin-sdk/agent-harness")).abortAgentHarnessRun(sessionId);
    } catch (error) {
      this.#api.logger.error(`anchorgate: the halted turn could not be ended: ${error}`);
    }
  }
}

function run([program, ...words], seconds, input, signal) {
  const options = { signal, timeout: (seconds + 10) * 1000, killSignal: "SIGKILL", maxBuffer: LONGEST_ANSWER };
  return new Promise((resolve, reject) => {
    const child = execFile(program, [...words, String(seconds)], options, (error, output) =>
      error ? reject(error) : resolve(output),
    );
    child.stdin.on("error", reject).end(input);
  });
}

export function textOf(content) {
  if (typeof content === "string") return content;
  return (content ?? []).flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

// Sets a value in a map that forgets its oldest.
export function keep(map, key, value) {
  map.delete(key);
  if (map.set(key, value).size > MOST_KEPT) map.delete(map.keys().next().value);
  return value;
}
