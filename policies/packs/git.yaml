# The reference server for git: mcp-server-git. It cannot push.
server: ["*git"]
actions:
  - id: read
    class: read
    match: {tool: [git_status, git_diff_unstaged, git_diff_staged, git_diff, git_log, git_show, git_branch]}
    examples: {match: [{tool: git_status}]}

  - id: work
    class: local
    match: {tool: [git_commit, git_add, git_reset, git_create_branch, git_checkout]}
    examples: {match: [{tool: git_commit}]}
