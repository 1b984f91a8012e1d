# yaml-language-server: $schema=../policy.schema.json
version: 1
actions:
  - id: git-work
    class: local
    only_known: true
    match:
      command: [git init, git checkout, git switch, git merge, git rebase, git cherry-pick, git revert, git reset,
                git stash, git format-patch, git worktree add, git worktree remove, git worktree prune,
                git bisect start, git bisect good, git bisect bad, git bisect reset]
    examples:
      match: [{tool: Bash, program: git, argv: [switch, -c, fix]}]

  - id: forge-read
    class: read
    only_known: true
    remote: true
    match:
      command: &reads-from-forge
        [git fetch, git pull, git clone, git ls-remote, git remote show, gh api, gh search, gh status, gh auth status,
         gh pr view, gh pr list, gh pr diff, gh pr checks, gh pr status, gh pr checkout, gh issue view, gh issue list,
         gh issue status, gh run view, gh run list, gh run watch, gh run download, gh repo view, gh repo list,
         gh repo clone, gh release view, gh release list, gh release download, gh workflow view, gh workflow list,
         gh label list, glab api, glab auth status, glab mr view, glab mr list, glab mr diff, glab mr checkout,
         glab issue view, glab issue list, glab ci status, glab ci list, glab ci trace, glab repo view, glab repo clone,
         glab release view, glab release list]
    examples:
      match: [{tool: Bash, program: gh, argv: [pr, view, "7"]}]

  # A remote that is set up already names no host. For a forge of your own, waive `web-fetch` for its host.
  - id: web-fetch
    class: outbound
    match:
      command: *reads-from-forge
      host: {not_in: [github.com, api.github.com, gitlab.com, bitbucket.org, codeberg.org]}
    examples:
      match: [{tool: Bash, program: git, argv: [clone], host: example.com}]
      no_match: [{tool: Bash, program: git, argv: [fetch, origin]}]
