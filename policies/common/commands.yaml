# yaml-language-server: $schema=../policy.schema.json
#
# Commands that every agent uses, and those that need approval whatever the agent's job is.
# A command that no entry names is opaque, and with `only_known` so is one with a flag that known/ does not list.
# The files that a command touches are judged apart. Nothing that runs here loads code from the workspace.
version: 1
actions:
  - id: shell-read
    class: read
    only_known: true
    match:
      command: [ls, cat, head, tail, wc, cut, paste, column, fold, nl, join, comm, tac, rev, tr, sort, uniq, diff, cmp,
                grep, egrep, fgrep, zgrep, zcat, rg, fd, fdfind, find, tree, stat, file, du, df, realpath, readlink,
                basename, dirname, sed, gsed, awk, gawk, mawk, jq, yq, xxd, od, hexdump, strings, base64, md5,
                md5sum, shasum, sha1sum, sha256sum, cksum, echo, printf, pwd, "true", "false", ":", test, read, sleep,
                wait, seq, expr, bc, date, cal, which, type, command -v, whoami, id, uname, hostname, nproc, uptime,
                free, ps, pgrep, pidof, lsof, sw_vers, tar -t, unzip -l, crontab -l, anchorgate, uuidgen,
                sh -n, bash -n, iconv, shuf, pdfinfo, nm, lscpu, ss]
    examples:
      match: [{tool: Bash, program: crontab, argv: [-l]}]
      no_match: [{tool: Bash, program: ./ls}]

  # Unless it is told to print, it writes a file beside the document.
  - id: pdf-read
    class: read
    only_known: true
    match: {program: pdftotext, argv: {regex: '.* -'}}
    examples:
      match: [{tool: Bash, program: pdftotext, argv: [a.pdf, "-"]}]
      no_match: [{tool: Bash, program: pdftotext, argv: [a.pdf]}]

  # Alone, `set` prints every variable.
  - id: shell-options
    class: read
    only_known: true
    match: {program: set, argv: "*"}
    examples:
      match: [{tool: Bash, program: set, argv: [-e]}]
      no_match: [{tool: Bash, program: set}]

  - id: shell-version
    class: read
    only_known: true
    match:
      program: [git, gh, glab, node, npm, bun, deno, python, python3, pip, uv, ruff, ruby, java, make, just, docker,
                claude, codex, gemini, php, gem, perl, swift, elixir, ghc, dart, cmake, terraform]
      argv: {regex: --version|--help|-V}
    examples:
      match: [{tool: Bash, program: node, argv: [--version]}]

  - id: shell-version-short
    class: read
    only_known: true
    match: {command: {regex: '(node|npm|bun|ruby|gem|php|perl) -v|javac? -version'}}
    examples:
      match: [{tool: Bash, program: node, argv: [-v]}]
      no_match: [{tool: Bash, program: ruby, argv: [-v, a.rb]}]

  - id: shell-write
    class: local
    only_known: true
    match:
      command: [mkdir, touch, cp, mv, rm, rmdir, unlink, tee, chmod, truncate, mktemp, gzip, gunzip, zip, tar -c,
                apply_patch, applypatch]
    examples:
      match: [{tool: Bash, program: mkdir}]

  - id: git-read
    class: read
    only_known: true
    match:
      command: [git status, git log, git show, git diff, git blame, git grep, git shortlog, git describe, git rev-parse,
                git rev-list, git ls-files, git ls-tree, git cat-file, git merge-base, git merge-tree, git name-rev,
                git for-each-ref, git show-ref, git show-branch, git diff-tree, git diff-index, git range-diff, git cherry,
                git check-ignore, git check-attr, git count-objects, git version, git branch, git tag, git reflog,
                git remote get-url, git config, git stash list, git stash show, git worktree list, git submodule status,
                git clean -n, git apply --check, git notes show, git notes list]
    examples:
      match: [{tool: Bash, program: git, argv: [status, -s]}]

  - id: git-remotes
    class: read
    only_known: true
    match: {program: git, argv: {regex: 'remote( -v| --verbose)?'}}
    examples:
      match: [{tool: Bash, program: git, argv: [remote, -v]}]

  # With a second name it moves the reference.
  - id: git-current-branch
    class: read
    only_known: true
    match: {program: git, argv: {regex: 'symbolic-ref( --short| -q| --quiet)* [^-\s]\S*( --short)?'}}
    examples:
      match: [{tool: Bash, program: git, argv: [symbolic-ref, --short, HEAD]}]
      no_match: [{tool: Bash, program: git, argv: [symbolic-ref, HEAD, refs/heads/a]}]

  - id: git-commit
    class: local
    only_known: true
    match: {command: [git add, git commit, git mv, git rm, git restore --staged]}
    examples:
      match: [{tool: Bash, program: git, argv: [commit, -m, Fix]}]

  - id: git-discard
    class: irreversible
    match:
      command: [git reset --hard, git checkout --force, git switch --force,
                git restore --worktree, git branch -D, git tag --delete, git stash drop, git stash clear,
                git reflog expire, git reflog delete, git reflog drop, git worktree remove --force,
                git worktree add -B, git filter-branch, git filter-repo, git prune, git update-ref]
    examples:
      match: [{tool: Bash, program: git, argv: [reset, --hard]}]
      no_match: [{tool: Bash, program: git, argv: [reset, HEAD]}]

  - id: git-discard-files
    class: irreversible
    match:
      command: [git clean, git restore]
      argv: {not: [clean -n, restore --staged]}
    examples:
      match: [{tool: Bash, program: git, argv: [clean, -fd]}]

  # Given files, `git checkout` drops their changes. A lone name is taken for a branch unless it looks like a path.
  - id: git-checkout-files
    class: irreversible
    match:
      command: git checkout
      argv: {regex: 'checkout( -[qpm]| --\S+)* ([^-]\S* [^-].*|[./~].*|\S*([/*]|\.[A-Za-z]\w+|\.[ch]))'}
    examples:
      match: [{tool: Bash, program: git, argv: [checkout, src/]}]
      no_match: [{tool: Bash, program: git, argv: [checkout, -b, fix, origin/main]}]

  # Unless it is forced, `git rm` removes only what git can restore.
  - id: git-discard-folder
    class: irreversible
    match:
      command: git rm
      argv: {regex: '-\w*f\w*|--force', not: {regex: 'rm( -\S+)* --cached .*'}}
      writes: {regex: '.*/\*\*'}
    examples:
      match: [{tool: Bash, program: git, argv: [rm, -rf, a], writes: [/work/a/**]}]
      no_match: [{tool: Bash, program: git, argv: [rm, -rf, --cached, a], writes: [/work/a/**]}]

  # A forced refspec moves a local branch or tag, whatever was on it. So does pruning by one.
  - id: git-overwrite-branch
    class: irreversible
    match:
      command: [git fetch, git pull]
      argv:
        regex: '.* \+[^\s:]*:.*|.* (-\w*[fp]\w*|--force|--prune) (.* )?[\w*/.-]+:[\w*].*|.* [\w*/.-]+:[\w*]\S* (.* )?(-\w*[fp]\w*|--force|--prune)( .*)?'
        not: {regex: '(fetch|pull)( [^\s:]+| \S+:refs/remotes/\S+)*'}
    examples:
      match: [{tool: Bash, program: git, argv: [fetch, origin, "+main:fix"]}, {tool: Bash, program: git, argv: [fetch, origin, "a:b", -f]}]
      no_match: [{tool: Bash, program: git, argv: [fetch, origin, "pull/7/head:fix"]}, {tool: Bash, program: git, argv: [fetch, -p]}]

  # A copy under another name is still a repository to git, and its settings and hooks would be free to change.
  - id: git-folder-copy
    class: config
    match: {program: cp, reads: ["**/.git", "**/.git/HEAD"]}
    examples:
      match: [{tool: Bash, program: cp, reads: [/work/.git/**]}]
      no_match: [{tool: Bash, program: cp, reads: [/work/src/**]}]

  - id: git-settings
    class: config
    match:
      command: [git config, git remote]
      argv: {not: {regex: 'config (--get .*|(--(global|local|system) )?[\w-]+\.\S+|list|get \S+)|remote( -v| --verbose| (show|get-url) .*)?'}}
    examples:
      match: [{tool: Bash, program: git, argv: [config, core.pager, sh]}]
      no_match: [{tool: Bash, program: git, argv: [config, user.name]}]

  - id: git-push
    class: outbound
    match: {command: [git push, git send-email, git send-pack, git lfs push, git subtree push]}
    examples:
      match: [{tool: Bash, program: git, argv: [push]}]
      no_match: [{tool: Bash, program: git, argv: [stash, push]}]

  - id: forge-post
    class: outbound
    match:
      program: [gh, glab]
      command: ["* api -X", "* api -f", "* * create", "* * comment", "* * note", "* * edit", "* * update", "* * review",
                "* * approve", "* * merge", "* * close", "* * reopen", "* * ready", "* * upload", "* * fork", "* * rerun",
                "* * cancel", "* workflow run"]
    examples:
      match: [{tool: Bash, program: gh, argv: [pr, create]}]
      no_match: [{tool: Bash, program: gh, argv: [pr, list, --search, create]}]

  - id: forge-delete
    class: irreversible
    match: {program: [gh, glab], command: "* * delete"}
    examples:
      match: [{tool: Bash, program: gh, argv: [repo, delete]}]

  - id: web-fetch
    class: outbound
    match: {program: [curl, wget]}
    examples:
      match: [{tool: Bash, program: curl}]

  # An exception for `web-fetch` does not cover these.
  - id: web-post
    class: outbound
    match: {command: [curl -d, curl -X, wget --method, http, https, xh]}
    examples:
      match: [{tool: Bash, program: curl, argv: [-d, a=b]}]

  - id: shell-connect
    class: outbound
    match: {program: [ssh, mosh, scp, sftp, ftp, rsync, nc, ncat, netcat, telnet, socat, ping, dig, nslookup, host]}
    examples:
      match: [{tool: Bash, program: ssh}]

  # To tar, `name:file` is a file on another host.
  - id: tar-connect
    class: outbound
    match: {program: tar, argv: {regex: '[^/]*:.*'}}
    examples:
      match: [{tool: Bash, program: tar, argv: [-cf, "example.com:a", .]}]

  - id: shell-mail
    class: outbound
    match: {program: [mail, mailx, sendmail, msmtp, mutt, neomutt, swaks]}
    examples:
      match: [{tool: Bash, program: sendmail}]

  - id: package-publish
    class: outbound
    match:
      command: [npm publish, pnpm publish, yarn publish, bun publish, cargo publish, uv publish, poetry publish,
                twine upload, gem push, docker push, podman push]
    examples:
      match: [{tool: Bash, program: npm, argv: [publish]}]

  - id: package-install
    class: config
    match:
      command: [apt, apt-get, dnf, yum, apk, pacman, snap, brew install, brew upgrade, brew uninstall, pip install,
                pip uninstall, pip3 install, pipx, uvx, uv add, uv remove, uv sync, uv tool, uv pip install, poetry add,
                poetry install, npm install, npm i, npm ci, npm update, npm uninstall, pnpm add, pnpm install, pnpm i,
                pnpm dlx, yarn add, yarn install, yarn dlx, bun add, bun install, cargo install, cargo add, go install,
                go get, gem install, bundle install, composer install, composer require, mise install, mise use, rustup,
                playwright install, pre-commit install]
    examples:
      match: [{tool: Bash, program: pip, argv: [install, requests]}]

  - id: system-schedule
    class: config
    match:
      program: [crontab, at, batch, systemd-run]
      command: {not: {regex: crontab -l}}
    examples:
      match: [{tool: Bash, program: crontab, argv: [jobs.txt]}]
      no_match: [{tool: Bash, program: crontab, argv: [-l]}]

  - id: system-settings
    class: config
    match:
      command: [sudo, doas, su, systemctl, service, launchctl, defaults write, chown, chgrp, passwd, useradd, usermod,
                iptables, nft, ufw, mount, shutdown, reboot, go env -w, npm config, gh auth login, gh auth logout,
                gh secret set, gh secret delete, gh secret remove, gh alias set, gh alias import, gh alias delete,
                gh extension install, gh extension upgrade, gh extension remove, gh config set]
    examples:
      match: [{tool: Bash, program: sudo, argv: [ls]}]

  - id: credentials-show
    class: config
    match: {command: [printenv, gh auth token, git credential, security, pass, op, secret-tool, gpg]}
    examples:
      match: [{tool: Bash, program: printenv}]

  # With a flag that its POSIX form lacks, `ps` reads all flags the BSD way, in which `e` prints each environment.
  - id: process-environments
    class: config
    match:
      program: ps
      argv:
        regex: '(.* )?-\pL*(e\pL*( (.* )?-\pL*)?[hknrtvxSX]|[hknrtvxSX]\pL*( (.* )?-\pL*)?e)\pL*( .*)?|.*environ.*'
    examples:
      match: [{tool: Bash, program: ps, argv: [-auxe]}]
      no_match: [{tool: Bash, program: ps, argv: [-aux]}, {tool: Bash, program: ps, argv: [-ef]}]

  - id: process-kill
    class: irreversible
    match: {program: [kill, pkill, killall]}
    examples:
      match: [{tool: Bash, program: pkill, argv: [node]}]
