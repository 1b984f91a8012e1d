"""The adapters by name, and what is known of all harnesses together."""

import re
from importlib import import_module

from gateway.harnesses import HarnessName
from gateway.harnesses.harness import Harness

HARNESSES: dict[str, Harness] = {
    each.value: import_module(f"gateway.harnesses.{each.name.lower()}").HARNESS for each in HarnessName
}
STORES = [each.transcript.store for each in HARNESSES.values() if each.transcript.store]

# A record in the log does not say which harness made a call, so these hold every harness's tools.
QUESTION_TOOLS = frozenset(tool for each in HARNESSES.values() for tool in each.question_tools)
SCHEDULING_TOOLS = frozenset(tool for each in HARNESSES.values() for tool in each.scheduling_tools)
# Nor does an MCP request say which harness sent it.
MCP_META_KEYS = re.compile("|".join(each.mcp_meta_keys for each in HARNESSES.values() if each.mcp_meta_keys))
