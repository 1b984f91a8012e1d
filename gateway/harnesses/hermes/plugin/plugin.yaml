name: anchorgate
version: "1"
description: Passes every tool call, message and turn through Anchorgate.
