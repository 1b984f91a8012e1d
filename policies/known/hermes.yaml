# Hermes Agent: the arguments of its tools, and what keeps it from its plugin. Its `read_file` and `write_file`
# are in tools.yaml. Its adapter reports a patch to several files as `apply_patch`, and a search for names as `glob`.
tools:
  terminal:
    args: {command: line, workdir: folder, timeout: incidental}
    examples: [{args: {command: rm a, workdir: b}, writes: b/a}]
  # OpenClaw has this tool too.
  process:
    args: {data: keys, text: keys, literal: keys, keys: keys, hex: keys, timeout: incidental}
    examples: [{args: {action: poll}}, {args: {action: submit, data: "y"}, opaque: true}]
  patch:
    args: {path: write}
    examples: [{args: {path: a, old_string: /etc/hosts}, writes: a}]
  search_files: {args: {path: search, file_glob: filter}}
  vision_analyze: {args: {image_url: read, question: incidental}}
  video_analyze: {args: {video_url: read, question: incidental}}
  kanban_complete: {args: {artifacts: read}}
  web_extract:
    args: {urls: url}
    examples: [{args: {urls: ["https://a.example/", "https://b.example/"]}, hosts: a.example b.example}]

guards:
  - id: hook-settings.hermes
    match:
      writes:
        - "**/.hermes/config.yaml"
        - "**/.hermes/anchorgate/**"
        - "**/.hermes/plugins/anchorgate/**"
        - "**/.hermes/profiles/*/config.yaml"
        - "**/.hermes/profiles/*/anchorgate/**"
        - "**/.hermes/profiles/*/plugins/anchorgate/**"
        # Named again from the home, so that removing a folder above them counts.
        - ~/.hermes/config.yaml
        - ~/.hermes/plugins/anchorgate/**
        - /etc/hermes/**
        - /private/etc/hermes/**
  - id: hook-settings.hermes-token
    match: {reads: {regex: '.*/\.hermes/(profiles/[^/]+/)?anchorgate(/.*)?'}}
  - id: hook-settings.hermes-token-by-glob
    match: {reads: ["**/.hermes/anchorgate/*", "**/.hermes/profiles/*/anchorgate/*"]}
  - id: hooks-off.hermes
    match:
      program: hermes
      argv:
        - --safe*
        - plugins * anchorgate
        - config set plugins*
        - config unset plugins*
        - "*HERMES_SAFE_MODE*"
        - HERMES_HOME=*
        - HERMES_MANAGED_DIR=*
        - HOME=*
