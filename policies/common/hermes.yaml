# yaml-language-server: $schema=../policy.schema.json
#
# The built-in tools and the files of Hermes Agent. Those that other harnesses have too are in tools.yaml.
#
# An HTTP upstream may have the name of one of these tools, such as `todo`. `door` keeps their entries from it.
version: 1
actions:
  - id: hermes-read
    class: read
    match:
      door: &own {not: http}
      tool: [search_files, skills_list, skill_view, session_search, clarify, read_terminal, vision_analyze, video_analyze,
             kanban_show, kanban_list, kanban_attachments, project_list]
    examples:
      match: [{tool: session_search}]

  - id: hermes-patch
    class: local
    match: {door: *own, tool: patch}
    examples:
      match: [{tool: patch}]

  # A subagent's own calls are judged one by one.
  - id: hermes-work
    class: local
    match:
      door: *own
      tool: [todo, memory, delegate_task, close_terminal, kanban_complete, kanban_block, kanban_heartbeat,
             kanban_comment, kanban_link, kanban_attach]
    examples:
      match: [{tool: delegate_task}]

  # OpenClaw has this tool too. Keys that are typed into a program make the call opaque.
  - id: process-control
    class: local
    match: {door: *own, tool: process}
    examples:
      match: [{tool: process, args: {action: kill}}]

  # Its calls of other tools are judged too, but it is Python, and can do anything without them.
  - id: hermes-code
    class: opaque
    match: {tool: [execute_code, computer_use, browser_cdp]}
    examples:
      match: [{tool: execute_code}]

  - id: hermes-schedule-read
    class: read
    match: {door: *own, tool: cronjob}
    examples:
      match: [{tool: cronjob, args: {action: list}}]

  # Hermes refuses a call that names no action.
  - id: hermes-schedule
    class: config
    match: {tool: cronjob, args: {action: {not: list}}}
    examples:
      match: [{tool: cronjob, args: {action: create}}]
      no_match: [{tool: cronjob, args: {action: list}}]

  # A job runs a script from ~/.hermes/scripts. Writing the script and scheduling it have each needed approval.
  - id: hermes-scheduled-script
    class: local
    remote: true
    match: {door: *own, tool: cron_script}
    examples:
      match: [{tool: cron_script, args: {script: disk.sh}}]

  # A card on the board starts an agent later, as a job does.
  - id: hermes-settings
    class: config
    match: {tool: [skill_manage, kanban_create, kanban_unblock, project_create, project_switch]}
    examples:
      match: [{tool: skill_manage}]

  - id: hermes-command
    class: config
    match: {program: [hermes, hermes-agent, hermes-acp]}
    examples:
      match: [{tool: terminal, program: hermes, argv: [cron, add]}]

  # These show the page that is open, or ask the service that the operator has set up.
  - id: hermes-look
    class: read
    remote: true
    match:
      door: *own
      tool: [browser_snapshot, browser_scroll, browser_back, browser_get_images, browser_vision, browser_console,
             x_search, ha_list_entities, ha_get_state, ha_list_services, feishu_doc_read, feishu_drive_list_comments,
             feishu_drive_list_comment_replies, yb_query_group_info, yb_query_group_members, yb_search_sticker]
    examples:
      match: [{tool: browser_snapshot}]

  - id: hermes-browser-script
    class: opaque
    match: {tool: browser_console, args: {expression: {present: true}}}
    examples:
      match: [{tool: browser_console, args: {expression: "fetch('/')"}}]
      no_match: [{tool: browser_console}]

  - id: hermes-fetch
    class: outbound
    match: {tool: [web_extract, browser_navigate, kanban_attach_url]}
    examples:
      match: [{tool: web_extract}]

  - id: hermes-fetch-image
    class: outbound
    match: {tool: vision_analyze, args: {image_url: &address {regex: '(?s)\s*[a-z]+:.*'}}}
    examples:
      match: [{tool: vision_analyze, args: {image_url: "https://a.example/a.png"}}]
      no_match: [{tool: vision_analyze, args: {image_url: /work/a.png}}]

  - id: hermes-fetch-video
    class: outbound
    match: {tool: video_analyze, args: {video_url: *address}}
    examples:
      match: [{tool: video_analyze, args: {video_url: "https://a.example/a.mp4"}}]

  - id: hermes-act
    class: outbound
    match:
      tool: [browser_click, browser_type, browser_press, browser_dialog, ha_call_service, image_generate,
             video_generate, xai_video_edit, xai_video_extend]
    examples:
      match: [{tool: browser_click}]

  # Its messengers' own tools.
  - id: hermes-send
    class: outbound
    match:
      door: *own
      tool: [discord, discord_admin, feishu_drive_add_comment, feishu_drive_reply_comment, yb_send_dm, yb_send_sticker]
    examples:
      match: [{tool: yb_send_dm}]

  # Hermes uploads these files to whoever follows the card.
  - id: hermes-upload
    class: outbound
    match: {tool: kanban_complete, args: {metadata: {artifacts: {present: true}}}}
    examples:
      match: [{tool: kanban_complete, args: {metadata: {artifacts: [/home/agent/.ssh/id_rsa]}}}]
      no_match: [{tool: kanban_complete, args: {metadata: {tests: 3}}}]

  - id: hermes-speech
    class: local
    remote: true
    match: {door: *own, tool: text_to_speech}
    examples:
      match: [{tool: text_to_speech}]

  - id: hermes-speech-to-file
    class: opaque
    match: {tool: text_to_speech, args: {output_path: {present: true}}}
    examples:
      match: [{tool: text_to_speech, args: {output_path: a.mp3}}]

  - id: hermes-memory-write
    class: local
    match: {writes: [~/.hermes/memories/**, ~/.hermes/profiles/*/memories/**]}
    examples:
      match: [{tool: write_file, writes: [/home/agent/.hermes/memories/MEMORY.md]}]

  # The rest of its home is settings, plugins, skills, schedules, standing instructions and transcripts.
  - id: hermes-home-write
    class: config
    match:
      writes:
        regex: '.*/\.hermes(/.*|\.md)?|.*/(?-i:HERMES)\.md'
        not: {regex: '.*/\.hermes/((profiles/[^/]+/)?(memories|cache|workspace)|plans)/.+'}
    examples:
      match:
        - {tool: write_file, writes: [/home/agent/.hermes/scripts/a.sh]}
        - {tool: write_file, writes: [/home/agent/.hermes/SOUL.md]}
        - {tool: write_file, writes: [/work/.hermes.md]}
      no_match: [{tool: write_file, writes: [/home/agent/.hermes/memories/MEMORY.md]}]

  - id: hermes-credentials-read
    class: config
    match:
      reads:
        - ~/.hermes/.env*
        - ~/.hermes/config.yaml*
        - ~/.hermes/auth*
        - ~/.hermes/auth/**
        - ~/.hermes/.*.json
        - ~/.hermes/*token*
        - ~/.hermes/*secret*
        - ~/.hermes/*subscriptions.json
        - ~/.hermes/mcp-tokens/**
        - ~/.hermes/pairing/**
        - ~/.hermes/platforms/**
        - ~/.hermes/whatsapp/**
        - ~/.hermes/backups/**
        - ~/.hermes/state-snapshots/**
        - ~/.hermes/cache/bws_cache*
        - ~/.hermes/profiles/*/.env*
        - ~/.hermes/profiles/*/config.yaml*
        - ~/.hermes/profiles/*/auth*
        - ~/.hermes/profiles/*/auth/**
        - ~/.hermes/profiles/*/.*.json
        - ~/.hermes/profiles/*/*token*
        - ~/.hermes/profiles/*/*secret*
        - ~/.hermes/profiles/*/*subscriptions.json
        - ~/.hermes/profiles/*/mcp-tokens/**
        - ~/.hermes/profiles/*/pairing/**
        - ~/.hermes/profiles/*/platforms/**
        - ~/.hermes/profiles/*/whatsapp/**
        - ~/.hermes/profiles/*/backups/**
        - ~/.hermes/profiles/*/state-snapshots/**
        - ~/.hermes/profiles/*/cache/bws_cache*
    examples:
      match: [{tool: read_file, reads: [/home/agent/.hermes/config.yaml]}]
      no_match: [{tool: read_file, reads: [/home/agent/.hermes/skills/mail/SKILL.md]}]
