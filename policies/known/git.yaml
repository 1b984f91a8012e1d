programs:
  git:
    flags:
      switch: --no-pager -P --no-optional-locks --literal-pathspecs --version --help
      folder: -C
      script: -c
    safe: (user\.(name|email)|color\.\w+|advice\.\w+|commit\.gpgsign|core\.quote[pP]ath)=.*|core\.(pager=cat|editor=true)
    examples:
      git -C ../site --no-pager push origin: {runs: [git push]}
      git -c core.pager=sh log: {opaque: true}
      git --git-dir status push: {opaque: true}
  git *:
    flags:
      write: --output
      opaque: --upload-pack --receive-pack --exec --ext-diff --open-files-in-pager --unsafe-paths --template
    operands: list

  git log, git show, git diff, git shortlog, git rev-list, git blame:
    flags: {text: -n --grep --author --since --until -S -G -L, read: --contents, recursive: --no-index}
    operands: read
    examples: {git diff --output=a: {writes: a}}
  ? git log, git show, git diff, git shortlog, git rev-list, git blame, git diff-tree, git diff-index, git range-diff,
    git reflog, git reflog show, git stash list, git stash show, git format-patch
  : flags:
      switch: >-
        -NUM -p -u -s -w -b -z -r -R -m -c -g -i -E -F -P -W -a -t -q --no-* --oneline --graph --all --branches --tags
        --remotes --decorate --source --pretty --format --date --relative-date --abbrev --abbrev-commit --reverse
        --merges --first-parent --follow --full-history --full-diff --ancestry-path --simplify-* --topo-order
        --date-order --author-date-order --left-right --left-only --right-only --cherry --cherry-pick --cherry-mark
        --boundary --parents --children --count --objects --not --walk-reflogs --all-match --invert-grep
        --regexp-ignore-case --extended-regexp --fixed-strings --perl-regexp --pickaxe-* --patch --patch-with-stat --raw
        --stat --stat-* --numstat --shortstat --dirstat --summary --compact-summary --name-only --name-status --cached
        --staged --merge-base --check --quiet --exit-code --color --color-words --color-moved --word-diff
        --word-diff-regex --unified --function-context --ignore-* --minimal --patience --histogram --find-renames
        --find-copies --find-copies-harder --binary --full-index --relative --submodule --cc --root --text --notes
        --diff-merges --mailmap --use-mailmap --include-untracked --ws-error-highlight
      attached: -U -M -C -B
      text: >-
        -n -I --max-count --skip --after --before --since --until --author --committer --grep --diff-filter
        --diff-algorithm --exclude --glob --min-parents --max-parents --encoding --src-prefix --dst-prefix
  git shortlog: {flags: {switch: -n -e --numbered --email}}
  git blame: {flags: {switch: -l -e -f -n --porcelain --line-porcelain --show-email --show-name --show-number}}
  git status:
    flags:
      switch: -s -b -v -z --no-* --short --branch --long --porcelain --verbose --untracked-files --ignored --show-stash --ahead-behind --ignore-submodules
      attached: -u
  git describe:
    flags: {switch: --tags --all --always --long --dirty --abbrev --contains --exact-match --first-parent, text: --match --exclude}
  git ls-files:
    flags:
      switch: >-
        -c -d -m -o -i -s -u -t -v -z --cached --deleted --modified --others --ignored --stage --unmerged --directory
        --exclude-standard --error-unmatch --full-name --eol --recurse-submodules --no-empty-directory --format --deduplicate
      text: -x --exclude
    prints: {'(-[zmo] ?)*([^-].*)?': $files}
  git cat-file: {flags: {switch: -p -t -s -e --batch --batch-check --batch-all-objects}}
  # These have no flag that writes, runs or connects.
  ? git rev-parse, git ls-tree, git merge-base, git merge-tree, git name-rev, git for-each-ref, git show-ref,
    git show-branch, git cherry, git check-ignore, git check-attr, git count-objects, git version, git remote get-url,
    git worktree list, git submodule status, git symbolic-ref
  : {any_flag: true}
  git diff: {prints: {'(\S+ )*--name-only( .*)?': $files}}
  git merge-base: {prints: {'.*': $token}}
  git rev-parse: {prints: {'(--(short|verify|abbrev-ref) )?HEAD[~^\d]*': $token}}
  git grep:
    flags:
      switch: >-
        -NUM -n -i -I -w -v -l -L -c -h -H -o -q -z -a -p -W -E -F -P --line-number --ignore-case --word-regexp --count
        --invert-match --name-only --files-with-matches --files-without-match --only-matching --extended-regexp
        --fixed-strings --perl-regexp --cached --untracked --heading --break --color --no-color --full-name --and --or
        --not --all-match --show-function --function-context --recurse-submodules
      pattern: -e
      pattern_file: -f
      text: -A -B -C -m --max-depth --max-count --context
      opaque: -O --no-index
    operands: pattern read

  ? git add, git commit, git merge, git rebase, git cherry-pick, git revert, git reset, git switch, git checkout,
    git restore, git pull, git stash, git stash *, git apply, git am, git rm, git mv, git init, git clean,
    git worktree *, git format-patch, git bisect *, git update-index
  : {in_place: true}
  git stash list, git stash show, git worktree list: {in_place: false}
  git commit, git merge, git tag, git stash, git stash *, git notes *:
    flags: {text: -m --message --author --date, read: -F --file}
    examples:
      git commit -am "$(date)": {runs: [date, git commit], writes: /w}
  git add:
    flags:
      switch: -A -u -f -n -v -N -p --all --update --force --dry-run --verbose --intent-to-add --patch --renormalize --ignore-errors --chmod
  git commit:
    flags:
      switch: >-
        -a -q -v -s -n -o -i --no-* --all --amend --allow-empty --allow-empty-message --signoff --quiet --verbose --only
        --include --dry-run --reset-author --gpg-sign
      attached: -S
      text: -C --reuse-message --fixup --squash --trailer --cleanup
  git merge, git rebase, git cherry-pick, git revert:
    flags:
      switch: -q -v -n --no-* --quiet --verbose --continue --abort --skip --quit --ff --signoff --autostash --stat --edit
      text: -X --strategy-option
  git merge: {flags: {switch: --ff-only --squash --commit --log --allow-unrelated-histories}}
  git rebase:
    flags:
      switch: -i -r --interactive --autosquash --root --rebase-merges --keep-base --keep-empty --empty --show-current-patch
      text: --onto
      runs: -x --exec
  git cherry-pick, git revert: {flags: {switch: -x -e --allow-empty --keep-redundant-commits, text: -m --mainline}}
  git reset: {flags: {switch: -q -N --quiet --soft --mixed --keep}}
  git switch, git checkout:
    flags: {switch: -q -t -d --quiet --track --no-track --detach --guess --no-guess --recurse-submodules, text: --orphan}
  git switch: {flags: {text: -c --create}}
  git stash, git stash *: {flags: {switch: -u -k -q -a --include-untracked --keep-index --no-keep-index --staged --index --quiet}}
  git bisect start: {flags: {switch: --first-parent --no-checkout}}
  git bisect run: {operands: command}
  git submodule foreach: {flags: {switch: -q --quiet --recursive}, operands: line, flags_first: true}
  git worktree prune: {flags: {switch: -n -v --dry-run --verbose}}
  git merge, git rebase, git pull, git cherry-pick: {flags: {opaque: -s --strategy}}
  git format-patch: {flags: {switch: --stdout --cover-letter --signoff, write: -o --output-directory}}
  git init: {flags: {switch: -q --quiet --bare, opaque: --separate-git-dir, text: -b --initial-branch}, operands: write}
  git apply, git am: {flags: {opaque: --directory --apply --no-check}, operands: read}
  git apply --check: {in_place: false, closed: true}
  git rm: {flags: {switch: -q -n --quiet --dry-run --cached --ignore-unmatch -f --force, recursive: -r}, operands: remove}
  git mv: {flags: {switch: -f -k -n -v --force}, operands: remove, last: into, recursive: true}
  git worktree add: {flags: {switch: -d --detach -q -f --track, text: -b -B}, operands: write text, closed: true}
  git worktree add -B: {}
  git worktree remove: {operands: remove, recursive: true}
  git worktree remove --force|-f: {}

  git reset --hard|--merge:
    examples: {git reset -q HEAD~ --hard: {runs: [git reset --hard]}}
  git checkout: {flags: {text: -b}, operands: write}
  git checkout --force|-f|-B|--|--ours|--theirs|--pathspec-from-file: {}
  git switch --force|-f|-C|--force-create|--discard-changes: {}
  git restore: {flags: {switch: -q, text: -s --source}, operands: write, closed: true}
  git restore --staged|-S: {operands: list}
  git restore --worktree|-W: {}
  git clean: {flags: {switch: -f -d -x -X -q, text: -e}, closed: true}
  git clean -n|--dry-run: {in_place: false}
  git branch, git tag: {flags: {text: --format --sort --contains --points-at}, operands: write}
  ? git branch --list|-l|-a|--all|-r|--remotes|--contains|--merged|--no-merged|--show-current,
    git tag --list|-l|--contains|--points-at
  : {operands: text}
  git branch:
    flags:
      switch: >-
        -v -q -d -m -c -t -i --verbose --quiet --delete --move --copy --track --no-track --unset-upstream --color
        --no-color --column --no-column --no-contains --abbrev --ignore-case
      text: -u --set-upstream-to
    prints: {--show-current: $token}
  git tag: {flags: {switch: -a -i --annotate --merged --no-merged --no-contains --column, attached: -n}}
  git branch -D|-M|-C|-f|--force: {}
  git tag --delete|-d|-f|--force: {}
  git reflog: {flags: {switch: -NUM --all --oneline --date, text: -n}}
  git reflog *, git remote *, git submodule *: {}
  git remote: {flags: {switch: -v --verbose}}
  git config:
    flags: {switch: --global --local --system --show-origin --show-scope --bool --int --name-only}
    operands: text
    flags_first: true
  git config --get|--get-all|--get-regexp|--list|-l: {closed: true}

  git fetch, git pull, git push, git ls-remote, git remote show:
    flags:
      switch: >-
        -q --quiet -v --verbose -n --dry-run --all -t --tags --no-tags -p --prune -f --force --force-with-lease -u
        --set-upstream --unshallow --heads -r --rebase --no-rebase --ff --ff-only --no-ff --no-edit --autostash
        --no-verify --follow-tags -d --delete --recurse-submodules
      text: --depth -j
    operands: remote text
    closed: true
    examples: {git fetch git@a.example:b/c.git main:main: {hosts: a.example}}
  git clone:
    flags:
      switch: -q --quiet --bare --single-branch --no-checkout --no-tags --sparse --recurse-submodules
      text: --depth -b --branch --filter
    operands: remote write
    default: repository
    closed: true
    examples: {git clone --depth 1 https://a.example/b c: {hosts: a.example, writes: c}}
