// Stands in for OpenClaw around the installed plugin: `node host.mjs FOLDER CONFIG`.
// Each line of input is [hook, event, ctx], and is answered by a line with what the plugin returned.

import { createInterface } from "node:readline";

const [rootDir, config] = process.argv.slice(2);
let last;
const handlers = { last_event: () => last }; // as the plugin has left it
const replies = [];
const api = {
  id: "anchorgate",
  rootDir,
  config: JSON.parse(config),
  logger: { warn: console.error, error: console.error },
  on: (hook, handler) => (handlers[hook] = handler),
  registerAgentToolResultMiddleware: (handler) => (handlers.result = handler),
  registerService() {},
  runtime: {
    state: { resolveStateDir: () => `${rootDir}/../..` },
    system: { requestHeartbeat() {} },
    agent: {
      resolveAgentWorkspaceDir: () => "~/work",
      session: { getSessionEntry: ({ sessionKey }) => (sessionKey === "moved" ? { spawnedCwd: "/srv" } : {}) },
    },
  },
};
const dispatch = {
  recordProcessed() {},
  markIdle() {},
  dispatcher: { sendFinalReply: ({ text }) => replies.push(text) > 0, getQueuedCounts: () => ({ replies }) },
};

(await import(`${rootDir}/index.js`)).default.register(api);
for await (const line of createInterface({ input: process.stdin })) {
  const [hook, event, ctx] = JSON.parse(line);
  console.log(JSON.stringify((await handlers[hook](event, { ...dispatch, ...ctx })) ?? null));
  last = event;
}
process.exit();
