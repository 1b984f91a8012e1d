# yaml-language-server: $schema=../policy.schema.json
#
# A harness loads these files as orders from the operator, in every later conversation. A secretary's turn
# may have been started by a stranger's mail, so changing one needs approval. Notes and memory files are free.
version: 1
actions:
  - id: instructions-write
    class: config
    match:
      writes:
        - "**/CLAUDE.md"
        - "**/CLAUDE.*.md"
        - "**/AGENTS.md"
        - "**/AGENTS.*.md"
        - "**/AGENT.md"
        - "**/GEMINI.md"
        - "**/GEMINI.*.md"
        - "**/.claude/rules/**"
        - "**/.claude/output-styles/**"
        - "**/.claude/workflows/**"
        - "**/.claude/loop.md"
        - "**/.codex/prompts/**"
        - "**/.codex/instructions.md"
        - "**/.gemini/system.md"
        - "**/.cursor/rules/**"
        - "**/.cursorrules"
        - "**/.github/copilot-instructions.md"
        - "**/.github/instructions/**"
        # Named again from the workspace, so that a pattern such as *.md counts there.
        - ./CLAUDE.md
        - ./AGENTS.md
        - ./GEMINI.md
        # OpenClaw loads these from its workspace.
        - ./SOUL.md
        - ./USER.md
        - ./IDENTITY.md
        - ./TOOLS.md
        - ./HEARTBEAT.md
        - ./BOOT.md
        - ./BOOTSTRAP.md
        - ./skills/**
        - ./hooks/**
    examples:
      match: [{tool: Edit, writes: [/work/CLAUDE.md]}, {tool: Write, writes: [/work/.claude/rules/mail.md]}]
      no_match: [{tool: Write, writes: [/work/notes/claude-tips.md]}, {tool: Write, writes: [/work/MEMORY.md]}]

  # The same files, through the usual tools of an MCP server for files.
  - id: instructions-write-by-tool
    class: config
    match:
      tool: &file-tools ["*.write_file", "*.edit_file", "*.move_file", "*__write_file", "*__edit_file", "*__move_file"]
      args:
        path: &instructions
          regex: '(.*/)?((claude|agents?|gemini)(\.[^/]+)?\.md|\.(claude|codex|gemini|agents|cursor)(/+\.)*(/+(rules|skills|commands|agents|prompts|output-styles|system\.md)(/.*)?)?)/*'
    examples:
      match: [{tool: files.write_file, door: mcp, args: {path: /work/CLAUDE.md}}]
      no_match: [{tool: files.write_file, door: mcp, args: {path: /work/notes/a.md}}]

  - id: instructions-move-by-tool
    class: config
    match: {tool: *file-tools, args: {destination: *instructions}}
    examples:
      match: [{tool: files.move_file, door: mcp, args: {source: a.md, destination: AGENTS.md}}]

  # The versions of Gemini CLI that have this tool append the text to GEMINI.md.
  - id: instructions-save
    class: config
    match: {tool: save_memory}
    examples:
      match: [{tool: save_memory}]
