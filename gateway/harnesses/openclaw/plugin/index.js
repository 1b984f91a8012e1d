// Anchorgate's plugin for OpenClaw. It decides nothing: it tells the gateway of each event and obeys the answer.
//
// OpenClaw runs every tool if a plugin fails to load, so nothing here reads a file or imports from OpenClaw
// before it is needed. gateway/harnesses/plugin.py describes the protocol.

import { Gateway } from "./gateway.js";
import { guardMessages } from "./messages.js";
import { guardTools } from "./tools.js";
import { guardTurns } from "./turns.js";

export default {
  id: "anchorgate",
  name: "Anchorgate",
  register(api) {
    const gateway = new Gateway(api);
    guardTools(api, gateway);
    guardMessages(api, gateway);
    guardTurns(api, gateway);
  },
};
