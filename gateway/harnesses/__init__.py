"""Everything that differs from one harness to another. A harness is the program that runs an agent.

Each harness has one adapter, a package here, which subclasses these:

- `harness.Harness`: its hook events, and the shape in which it takes an answer.
- `harness.Payload`: what its hooks send.
- `standalone.Standalone`: the code that the hook program needs on the agent's machine.
- `site.Site`: where its settings are, and what `connect` puts into them.
- `events.Format`: how its transcripts are read.

One that loads a plugin of ours starts from `plugin.PluginHarness` and `plugin_site.PluginSite`.

Other packages get adapters from `registry`, and never name a harness. An adapter only translates: it judges
nothing and records nothing. This module loads no adapter, so a command can list the names cheaply.
"""

from enum import StrEnum


class HarnessName(StrEnum):
    """Each member names an adapter's package. Its value is the name in `connect NAME` and `/hooks/NAME`."""

    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    GEMINI = "gemini"
    HERMES = "hermes"
    OPENCLAW = "openclaw"
