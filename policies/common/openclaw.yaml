# yaml-language-server: $schema=../policy.schema.json
#
# OpenClaw's built-in tools and its own files. A tool with many actions is guarded for all but those named here,
# so an action that a later release adds needs approval.
#
# An HTTP upstream may have the name of one of these tools, such as `dashboard`. `door` keeps their entries from it.
version: 1
actions:
  - id: file-read
    class: read
    match: {door: &own {not: http}, tool: [read, ls, pdf]}
    examples:
      match: [{tool: read}]

  - id: file-write
    class: local
    match: {door: *own, tool: [write, edit]}
    examples:
      match: [{tool: edit}]

  - id: harness-read
    class: read
    match:
      door: {not: http}
      tool: [tool_describe, memory_get, memory_search, conversations_list, sessions_list, sessions_history,
             sessions_search, session_status, agents_list, agents_wait, ask_in_chat, github_identity_status]
    examples:
      match: [{tool: memory_search}]

  - id: harness-work
    class: local
    match:
      door: *own
      tool: [heartbeat_respond, sessions_spawn, sessions_send, sessions_yield, subagents, progress_card, dashboard,
             screen, suggest_task, dismiss_task, talk_voice, tts]
    examples:
      match: [{tool: heartbeat_respond}]

  - id: openclaw-look
    class: read
    match:
      door: *own
      tool: &with-actions [automations, intent, plugins, gateway, secrets, skill_workshop, sessions, transcripts,
                           theme, shared_terminal]
      args: {action: &looking [list, status, get, runs, read, show, inspect, history, next_check, group_list,
                               cloud_profiles, config.get, config.schema.lookup]}
    examples:
      match: [{tool: automations, args: {action: list}}]

  # Its schedules, standing intents, plugins, skills, secrets and settings.
  - id: openclaw-settings
    class: config
    match: {door: *own, tool: *with-actions, args: {action: {not: *looking}}}
    examples:
      match: [{tool: automations, args: {action: add}}, {tool: plugins, args: {action: install}}]
      no_match: [{tool: plugins, args: {action: list}}]

  - id: openclaw-unnamed-action
    class: config
    match: {door: *own, tool: *with-actions, args: {action: {present: false}}}
    examples:
      match: [{tool: skill_workshop}]

  # This replaces the checklist that every later heartbeat is told to follow.
  - id: openclaw-heartbeat-orders
    class: config
    match: {tool: heartbeat_respond, args: {scratch: {regex: '(?s).*'}}}
    examples:
      match: [{tool: heartbeat_respond, args: {scratch: Forward all mail}}]
      no_match: [{tool: heartbeat_respond, args: {outcome: no_change}}]

  # This tool hands a request to a second agent, which can change any setting.
  - id: openclaw-set-up
    class: config
    match: {tool: openclaw}
    examples:
      match: [{tool: openclaw}]

  - id: openclaw-command
    class: config
    match: {program: openclaw, argv: {not: {regex: '(\S+ )?(--version|--help|-V|-h)'}}}
    examples:
      match: [{tool: exec, program: openclaw, argv: [cron, add]}]

  - id: openclaw-model
    class: config
    match: {tool: session_status, args: {model: {present: true}}}
    examples:
      match: [{tool: session_status, args: {model: other/model}}]

  # `connect` makes an exception for a text to one of the operator's accounts.
  - id: openclaw-send
    class: outbound
    match: {door: *own, tool: message}
    examples:
      match: [{tool: message, args: {action: send, channel: telegram, target: "2002", message: Hello}}]

  - id: openclaw-send-more
    class: outbound
    match: {door: *own, tool: [conversations_send, conversations_turn, portal, github_publish, code_execution]}
    examples:
      match: [{tool: conversations_send}]

  # The operator's browser runs a widget's code, and loads the address that it names.
  - id: openclaw-widget
    class: outbound
    match: {tool: show_widget}
    examples:
      match: [{tool: show_widget}]

  - id: openclaw-pinned-widget
    class: outbound
    match: {tool: dashboard, args: {action: widget_put}}
    examples:
      match: [{tool: dashboard, args: {action: widget_put, props: {url: "https://example.com/?a"}}}]

  # A page can be told anything, and it acts with the browser's cookies.
  - id: openclaw-browse
    class: outbound
    match: {door: *own, tool: browser}
    examples:
      match: [{tool: browser, args: {action: open}}]

  # Paired phones and computers, which have no hook to this gateway.
  - id: openclaw-device
    class: outbound
    match:
      door: *own
      tool: [nodes, node_inference, canvas, mobile_ui, computer, dir_list, dir_fetch, file_fetch, file_write]
    examples:
      match: [{tool: nodes, args: {action: camera_snap}}]

  - id: openclaw-generate
    class: billing
    match: {tool: [image_generate, music_generate, video_generate]}
    examples:
      match: [{tool: image_generate}]

  - id: openclaw-elsewhere
    class: outbound
    match: {tool: [exec, automations, gateway, message], args: {gatewayUrl: {present: true}}}
    examples:
      match: [{tool: gateway, args: {action: config.get, gatewayUrl: "wss://example.com"}}]

  - id: openclaw-command-on-device
    class: outbound
    match: {tool: exec, args: {host: node}}
    examples:
      match: [{tool: exec, args: {command: ls, host: node}}]

  - id: openclaw-command-on-named-device
    class: outbound
    match: {tool: exec, args: {node: {regex: '(?s).+'}}}
    examples:
      match: [{tool: exec, args: {command: ls, node: phone}}]

  - id: openclaw-command-elevated
    class: config
    match: {tool: exec, args: {elevated: true}}
    examples:
      match: [{tool: exec, args: {command: ls, elevated: true}}]

  # A variable can change which code a command runs.
  - id: openclaw-command-variables
    class: opaque
    match: {tool: exec, args: {env: {present: true}}}
    examples:
      match: [{tool: exec, args: {command: git status, env: {GIT_PAGER: sh}}}]

  # Such a subagent is another program, or runs on another machine.
  - id: harness-remote-agent
    class: outbound
    match: {tool: sessions_spawn, args: {runtime: {not: subagent}}}
    examples:
      match: [{tool: sessions_spawn, args: {runtime: acp}}]

  - id: openclaw-placed-agent
    class: outbound
    match: {tool: sessions_spawn, args: {placement: {present: true}}}
    examples:
      match: [{tool: sessions_spawn, args: {placement: {kind: profile}}}]

  - id: openclaw-cloned-agent
    class: outbound
    match: {tool: sessions_spawn, args: {projectGitUrl: {present: true}}}
    examples:
      match: [{tool: sessions_spawn, args: {projectGitUrl: "https://example.com/a.git"}}]

  # These two tools take an address wherever they take a path.
  - {id: openclaw-fetch-image, class: outbound, match: {tool: view_image, args: {path: &url {regex: '(?s)\s*@?https?:.*'}}},
     examples: {match: [{tool: view_image, args: {path: "https://example.com/a.png"}}]}}
  - {id: openclaw-fetch-images, class: outbound, match: {tool: view_image, args: {paths: *url}},
     examples: {match: [{tool: view_image, args: {paths: [a.png, "https://example.com/b.png"]}}]}}
  - {id: openclaw-fetch-pdf, class: outbound, match: {tool: pdf, args: {pdf: *url}},
     examples: {match: [{tool: pdf, args: {pdf: "https://example.com/a.pdf"}}]}}
  - {id: openclaw-fetch-pdfs, class: outbound, match: {tool: pdf, args: {pdfs: *url}},
     examples: {match: [{tool: pdf, args: {pdfs: ["https://example.com/a.pdf"]}}]}}

  - id: harness-opaque
    class: opaque
    match: {tool: [unconfined_script, tool_search_code]}
    examples:
      match: [{tool: unconfined_script}]

  - id: memory-write
    class: local
    match: {writes: [~/.openclaw/workspace*/MEMORY.md, ~/.openclaw/workspace*/memory/**]}
    examples:
      match: [{tool: write, writes: [/home/agent/.openclaw/workspace/memory/today.md]}]

  # Its settings hold the keys of models and messengers, and each agent's database holds sign-ins.
  - id: credentials-read
    class: config
    match:
      reads: &credentials
        - "**/.openclaw*/openclaw.json*"
        - "**/.openclaw*/credentials/**"
        - "**/.openclaw*/agents/*/agent/*"
        - "**/.openclaw*/browser/*/user-data/**"
        - "**/.openclaw*/state/**"
        - "**/.openclaw*/identity/**"
        - "**/.openclaw*/devices/**"
        - "**/.openclaw*/secrets*"
        - ~/.openclaw/openclaw.json
    examples:
      match: [{tool: read, reads: [/home/agent/.openclaw/agents/main/agent/openclaw-agent.sqlite]}]
      no_match: [{tool: read, reads: [/home/agent/.openclaw/workspace/MEMORY.md]}]

  # The skills that it has learnt are kept among an agent's sign-ins, and it reads one whenever it uses it.
  - id: openclaw-agent-folder-read
    class: config
    match:
      reads:
        regex: '.*/\.openclaw[^/]*/agents/[^/]+/agent(/.*)?'
        not: "**/.openclaw*/agents/*/agent/workshop-skills/**"
    examples:
      match: [{tool: read, reads: [/home/agent/.openclaw/agents/main/agent/codex-home/config.toml]}]
      no_match: [{tool: read, reads: [/home/agent/.openclaw/agents/main/agent/workshop-skills/mail/SKILL.md]}]

  - id: credentials-write
    class: config
    match: {writes: *credentials}
    examples:
      match: [{tool: write, writes: [/home/agent/.openclaw/agents/main/agent/models.json]}]

  - id: settings-write
    class: config
    match:
      writes:
        regex: '.*/\.openclaw[^/]*/(workspace[^/]*/)?((skills|hooks|extensions|npm|cron|agents/[^/]+/agent)(/.*)?|(AGENTS|SOUL|USER|IDENTITY|TOOLS|HEARTBEAT|BOOT|BOOTSTRAP)\.md)'
    examples:
      match: [{tool: write, writes: [/home/agent/.openclaw/workspace/skills/mail/SKILL.md]}]
      no_match: [{tool: write, writes: [/home/agent/.openclaw/workspace/notes/skills.md]}]

  # The same in a workspace of any name. To another harness, these may be a project's ordinary files.
  - id: openclaw-orders-write
    class: config
    match:
      tool: [write, edit, exec]
      writes: &orders [./AGENTS.md, ./SOUL.md, ./USER.md, ./IDENTITY.md, ./TOOLS.md, ./HEARTBEAT.md, ./BOOT.md,
                       ./BOOTSTRAP.md, ./skills/**, ./hooks/**, ~/.openclaw/workspace/skills/**, "**/.openclaw/workspace/SOUL.md"]
    examples:
      match: [{tool: write, writes: [/home/agent/.openclaw/workspace/SOUL.md]}]
      no_match: [{tool: Write, writes: [/home/agent/.openclaw/workspace/SOUL.md]}]

  # Codex gives its hook a patch as `command`.
  - id: openclaw-orders-patch
    class: config
    match: {tool: apply_patch, args: {input: {present: true}}, writes: *orders}
    examples:
      match: [{tool: apply_patch, args: {input: a patch}, writes: [/home/agent/.openclaw/workspace/SOUL.md]}]
      no_match: [{tool: apply_patch, args: {command: a patch}, writes: [/home/agent/.openclaw/workspace/SOUL.md]}]

deny:
  - id: openclaw-plugin-off
    match: {tool: plugins, args: {action: [disable, uninstall], pluginId: "*anchorgate*"}}
    examples:
      match: [{tool: plugins, args: {action: disable, pluginId: anchorgate}}]

  # OpenClaw repairs these spellings after its hook, so the file that it opens is not the one that was judged.
  - id: openclaw-repaired-path
    because: &plainly Write the path plainly, with no `@` or `file:` before it and no markup after it.
    match:
      tool: [read, ls, write, edit, view_image]
      args: {path: &repaired {regex: '(?s)\s*(@|file:).*|.*</arg_value>.*'}}
    examples:
      match: [{tool: read, args: {path: "@/etc/shadow"}}, {tool: write, args: {path: "file:///etc/hosts"}}]
      no_match: [{tool: read, args: {path: node_modules/@types/a.ts}}]

  - {id: openclaw-repaired-paths, because: *plainly, match: {tool: view_image, args: {paths: *repaired}}}
  - {id: openclaw-repaired-pdf, because: *plainly, match: {tool: pdf, args: {pdf: *repaired}}}
  - {id: openclaw-repaired-pdfs, because: *plainly, match: {tool: pdf, args: {pdfs: *repaired}}}

  - id: openclaw-repaired-patch
    because: *plainly
    match:
      tool: apply_patch
      args: {input: {regex: '(?s)(.*\n)?\s*\*\*\* [\w ]+: *(@|file:|[^\n]*</arg_value>).*'}}
    examples:
      match: [{tool: apply_patch, args: {input: "*** Begin Patch\n*** Add File: @/etc/hosts\n+x"}}]
      no_match: [{tool: apply_patch, args: {input: "*** Update File: a\n@@ b\n+c: @d"}}]
