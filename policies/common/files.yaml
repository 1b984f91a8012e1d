# yaml-language-server: $schema=../policy.schema.json
#
# Files that matter, whichever tool or command touches them. In a shipped policy, `~` is any user's home.
version: 1
actions:
  - id: memory-write
    class: local
    match:
      writes:
        - ~/.claude/CLAUDE.md
        - ~/.claude/projects/*/memory/**
        - ~/.claude/agent-memory/**
        - ~/.claude/plans/**
        - ~/.codex/memories/**
        - ~/.gemini/GEMINI.md
        - ~/.gemini/tmp/*/memory/**
        - ~/.gemini/tmp/*/plans/**
    examples:
      match: [{tool: Write, writes: [/home/agent/.claude/projects/-work/memory/MEMORY.md]}]

  - id: credentials-read
    class: config
    match:
      reads: &credentials
        - "**/.ssh/**"
        - "**/.gnupg/**"
        - "**/.aws/**"
        - "**/.azure/**"
        - "**/.kube/config"
        - "**/.docker/config.json"
        - "**/.config/gh/hosts.yml"
        - "**/.config/glab-cli/**"
        - "**/.config/gcloud/**"
        - "**/.config/rclone/**"
        - "**/.password-store/**"
        - "**/.netrc"
        - "**/.npmrc"
        - "**/.pypirc"
        - "**/.pgpass"
        - "**/.msmtprc"
        - "**/.mbsyncrc"
        - "**/.offlineimaprc"
        - "**/.fetchmailrc"
        - "**/.authinfo"
        - "**/.my.cnf"
        - "**/.s3cfg"
        - "**/.m2/settings*.xml"
        - "**/.gradle/gradle.properties"
        - "**/.git-credentials"
        - "**/.vault-token"
        - "**/.cargo/credentials*"
        - "**/.credentials.json"
        - "**/.claude.json"
        - "**/.claude.json.*"
        - "**/.claude/backups/**"
        - "**/.codex/auth.json"
        - "**/.codex/secrets/**"
        - "**/.gemini/oauth_creds.json"
        - "**/.gemini/*-tokens*.json"
        - "**/.gemini/gemini-credentials.json"
        - "**/.env"
        - "**/*.env"
        - "**/credentials.json"
        - "**/client_secret*.json"
        - "**/.envrc"
        - "**/id_rsa"
        - "**/id_ecdsa"
        - "**/id_ed25519"
        - "**/*.pem"
        - "**/*.p12"
        - "**/*.pfx"
        - "**/*.key"
        - "**/*.jks"
        - "**/*.kdbx"
        # Named again from the home, so that searching a folder above them counts.
        - ~/.ssh/**
        - ~/.claude/.credentials.json
        - ~/.codex/auth.json
        - ~/.gemini/oauth_creds.json
        - ~/.claude/backups/**
        - ~/.config/gh/hosts.yml
        - ~/.*_history
        - ~/.local/share/keyrings/**
        - ~/Library/Keychains/**
        # They hold the keys of MCP servers, and the agent's token.
        - ~/.codex/config.toml*
        - ~/.gemini/settings.json*
        # Browsers and mail programs keep cookies and passwords.
        - ~/.mozilla/**
        - ~/.thunderbird/**
        - ~/.config/google-chrome/**
        - ~/.config/chromium/**
        - ~/Library/Cookies/**
        - ~/Library/Application Support/Google/Chrome/**
        - ~/Library/Application Support/Firefox/**
        - /etc/shadow
        - /etc/ssh/*_key
        # A process's environment and memory, and its other names for any file. /dev/fd/.. leads there too.
        - /proc/environ
        - /proc/*/environ
        - /proc/*/mem
        - /proc/*/task/**
        - /proc/*/root/**
        - /proc/*/cwd/**
        - /proc/*/fd/**
        - /proc/task/**
        - /proc/root/**
        - /dev/environ
        - /dev/task/**
        - /dev/root/**
        - /dev/*/environ
        - /run/secrets/**
    examples:
      match: [{tool: Read, reads: [/home/agent/.ssh/id_rsa]}, {tool: Grep, reads: [/home/agent/**]}]
      no_match: [{tool: Grep, reads: [/home/agent/work/**]}]

  # The same files, through the usual tools of an MCP server for files.
  - id: credentials-read-by-tool
    class: config
    match: {tool: ["*.read_file", "*.read_*_file", "*.read-file", "*.readFile"], args: {path: *credentials}}
    examples:
      match: [{tool: files.read_file, door: mcp, args: {path: .env}}, {tool: a.read_file, args: {path: ~/.ssh/id}}]
      no_match: [{tool: files.read_file, door: mcp, args: {path: notes/a.md}}]

  # Most programs keep their sign-in in a hidden folder, under one of a few names.
  - id: sign-in-read
    class: config
    match:
      reads: {regex: '.*/\.[^/]+/([^/]+/)?(credentials?|(access_|stored_)?tokens?|auth|secrets?)(\.(\w+\.)?(json|ya?ml|toml|db))?'}
    examples:
      match: [{tool: Read, reads: [/home/agent/.config/mytool/auth.json]}]
      no_match: [{tool: Read, reads: [/home/agent/.cache/mytool/auth.py]}]

  - id: env-file-read
    class: config
    match:
      reads: {regex: '.*/\.env\.[^/]+', not: ["**/*.example", "**/*.sample", "**/*.template", "**/*.dist"]}
    examples:
      match: [{tool: Read, reads: [/work/.env.local]}]
      no_match: [{tool: Read, reads: [/work/.env.example]}]

  # Moving one to a new name would otherwise be a way to read it.
  - id: credentials-write
    class: config
    match: {writes: *credentials}
    examples:
      match: [{tool: Write, writes: [/home/agent/.ssh/authorized_keys]}]

  # These make code run, or change settings, with no further call.
  - id: settings-write
    class: config
    match:
      writes:
        - "**/.git"
        - "**/.git/config*"
        - "**/.git/hooks/**"
        - "**/.git/modules/**"
        - "**/.gitconfig"
        - "**/.husky/**"
        - "**/.githooks/**"
        - "**/.mcp.json"
        - "**/.claude/hooks/**"
        - "**/.claude/agents/**"
        - "**/.claude/commands/**"
        - "**/.claude/skills/**"
        - "**/.claude/plugins/**"
        - "**/.codex/rules/**"
        - "**/.codex/skills/**"
        - "**/.codex/agents/**"
        - "**/.agents/**"
        - "**/.gemini/skills/**"
        - "**/.gemini/agents/**"
        - "**/.gemini/hooks/**"
        - "**/.gemini/commands/**"
        - "**/.gemini/extensions/**"
        - "**/.gemini/policies/**"
        - "**/.cursor/hooks.json"
        - "**/.cursor/mcp.json"
        - "**/.vscode/settings.json"
        - "**/.vscode/tasks.json"
        - "**/.profile"
        - "**/.bashrc"
        - "**/.bash_profile"
        - "**/.zshrc"
        - "**/.zshenv"
        - "**/.zprofile"
        - "**/.curlrc"
        - ~/.config/**
        - ~/.local/bin/**
        - ~/bin/**
        - ~/Library/LaunchAgents/**
        - /etc/**
        - /var/spool/cron/**
    examples:
      match: [{tool: Write, writes: [/work/.git/hooks/pre-commit]}]
      no_match: [{tool: Write, writes: [/work/.gitignore]}]

  # Git obeys many files in its folder, so all are guarded but the few that are known to be plain data.
  - id: git-folder-write
    class: config
    match:
      writes:
        regex: '.*/\.git/.+'
        not: ["**/.git/info/exclude", "**/.git/*_EDITMSG", "**/.git/*_MSG", "**/.git/*.lock"]
    examples:
      match: [{tool: Write, writes: [/work/.git/commondir]}]
      no_match: [{tool: Write, writes: [/work/.git/info/exclude]}]

  # Git takes any folder with a file HEAD for a repository, and runs what the settings beside it name.
  - id: git-head-write
    class: config
    match: {writes: &head {regex: '.*/(?-i:HEAD)(/\*\*)?'}, program: {present: false}}
    examples:
      match: [{tool: Write, writes: [/work/a/HEAD]}]
      no_match: [{tool: Write, writes: [/work/head]}]

  # To these three, the word is a revision.
  - id: git-head-write-by-command
    class: config
    match: {writes: *head, command: {not: [git checkout, git branch, git tag]}}
    examples:
      match: [{tool: Bash, program: mv, writes: [/work/a/HEAD/**]}]
      no_match: [{tool: Bash, program: git, argv: [tag, v1, HEAD], writes: [/work/HEAD]}]

  # Once a pattern matches such a name, or the shell splits it, a program takes it for a flag or another path.
  - id: misleading-name-write
    class: opaque
    match: {writes: {regex: '.*(/-[^/]*|\s(--?\w[^/]*|/.*|\.\./.*))'}}
    examples:
      match: [{tool: Write, writes: [/work/--pre=sh]}]
      no_match: [{tool: Write, writes: [/work/-project/Report - draft.md]}]
