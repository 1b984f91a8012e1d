# The shell itself, and the programs that run other programs. docs/shell.md explains the keys.
#
# The files of this folder are always loaded. They say how a call is read, and permit nothing. A program's `flags` are
# those known to be safe or to name a file or a host: the shipped policies permit no command with any other.
shell:
  # A program called by any other path is not the program of that name.
  system_folders: /bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/go/bin /opt/homebrew/bin
  project_folders: .venv/bin venv/bin node_modules/.bin vendor/bin
  project_programs: &project-programs >-
    python python3 pip pytest unittest doctest compileall py_compile json.tool venv coverage ruff mypy pyright
    basedpyright ty black isort flake8 pylint bandit tox nox pre-commit lint-imports sphinx-build mkdocs
    tsc tsgo jest vitest mocha ava eslint prettier biome oxlint stylelint markdownlint playwright cypress vite
    next astro nuxt webpack rollup esbuild tsup turbo nx ng vue-tsc svelte-check knip phpunit phpstan
    pest pint phpcs psalm anchorgate

  scratch: /tmp /var/tmp /private/tmp /private/var/tmp /var/folders/*/*/T /private/var/folders/*/*/T
  # What a build, a test run or an install makes again. Any other folder needs approval to be removed whole.
  remade: >-
    build _build .build dist out target obj _site cmake-build-* dist-newstyle zig-out .zig-cache DerivedData
    node_modules .next .nuxt .output .svelte-kit .astro .angular .docusaurus .turbo .vite .parcel-cache .cache
    storybook-static .eslintcache *.tsbuildinfo .gradle .dart_tool .stack-work CMakeFiles CMakeCache.txt
    .venv venv .tox .nox .eggs *.egg-info __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis
    .pytype .ipynb_checkpoints .sass-cache lib-cov
    coverage .coverage coverage.out .nyc_output htmlcov test-results playwright-report *.pyc *.pyo *.o *.class
  devices: "- /dev/null /dev/stdin /dev/stdout /dev/stderr /dev/zero /dev/urandom /dev/fd/1 /dev/fd/2"
  variables: {HOME: "~", TMPDIR: /tmp, CLAUDE_CONFIG_DIR: ~/.claude, CODEX_HOME: ~/.codex, HERMES_HOME: ~/.hermes}

  # Setting one of these can change which code runs, or where it connects.
  risky_variables: >-
    *PATH path cdpath fpath LD_* DYLD_* BASH* ENV IFS PS4 PROMPT* SHELL* ZDOTDIR GLOBIGNORE POSIXLY_CORRECT
    PWD OLDPWD TMPDIR RANDOM SRANDOM SECONDS OPTIND HISTCMD HISTFILE
    LINENO GROUPS PIPESTATUS FUNCNAME DIRSTACK EPOCH* PPID UID EUID *HOME XDG_* *PAGER *EDITOR VISUAL BROWSER LESS*
    GIT_* GH_* GLAB_* GITLAB_* SSH* SSL* CURL* WGET* *ASKPASS *PROXY* *proxy *_CONFIG *_CONFIG_* *_config_* *RC *RCFILE
    *_OPTIONS *OPT *OPTS *FLAGS *_COMMAND *_CMD *_WRAPPER *_RUNNER *_LINKER *_PLUGINS *_REGISTRY *INDEX* *_ENV_FILE
    CC CXX LD AR MAKE MAKEFILES RUSTC RUSTDOC GOROOT GOENV GOTOOLCHAIN GOCACHEPROG PYTHONSTARTUP PYTHONINSPECT
    PYTHONBREAKPOINT PYTHONWARNINGS PYTHONUSERBASE PERL* RUBYLIB BUNDLE_* UV_PYTHON DOTNET_STARTUP_HOOKS
    DOCKER_* KUBECONFIG TAPE GZIP ZIP UNZIP CLAUDE* ANTHROPIC_* CODEX_* GEMINI_* ANCHORGATE_* HOSTALIASES LOCALDOMAIN
    AGENT_TOKEN OPENCLAW_*
  harmless_settings: >-
    AGENT_TOKEN=[\w.-]+|(GIT_|GH_)?PAGER=(cat)?|(GIT_|GIT_SEQUENCE_)?EDITOR=(true|:)|GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL|DATE)=.*|GIT_(TERMINAL_PROMPT|OPTIONAL_LOCKS|TRACE)=[01]|PYTHONPATH=(\.|\w[\w/]*)|NODE_OPTIONS=--(max-old-space-size=\d+|experimental-vm-modules|no-warnings)|RUST(DOC)?FLAGS=-[DW] ?[\w-]+|C(XX)?FLAGS=(-(O\w?|g|W[a-z-]+|std=[\w+]+) ?)*|GOFLAGS=-(mod=(vendor|readonly)|(count|tags)=[\w,]+)
  secret_variables: "*TOKEN* *SECRET* *PASSWORD* *PASSWD* *_KEY *_KEY_* *APIKEY* *CREDENTIAL* *_PAT *_DSN DATABASE_URL"
  # These hold the agent's own token, which a request to the gateway may carry. Each must be risky to set too,
  # since a line break in one would end the request's header.
  token_variables: ANCHORGATE_AGENT_TOKEN AGENT_TOKEN
  url_arguments: url urls uri endpoint
  # Gemini CLI's file tools drop a leading `@` or `file://` from a path, and decode `%XX` in it.
  tools_that_decode_paths: >-
    read_file read_many_files write_file replace glob list_directory grep_search search_file_content

programs:
  env:
    flags: {switch: -i --ignore-environment -0, variable: -u --unset, folder: -C --chdir, runs: -S --split-string}
    operands: command
    wrapper: true
    examples:
      env LANG=C git push: {runs: [git push]}
      env -S 'git push': {runs: [git push], opaque: true}
      env PATH=. ls: {opaque: true}
  timeout, gtimeout:
    flags: {switch: --foreground --preserve-status -v --verbose, text: -k --kill-after -s --signal}
    operands: text command
    wrapper: true
    examples: {timeout -k 1 9 git diff: {runs: [git diff]}}
  time:
    flags: {switch: -p -v -l -a --append --verbose --portability, text: -f --format, write: -o --output}
    operands: command
    wrapper: true
    examples: {/usr/bin/time -o ~/.profile ls: {runs: [ls], writes: ~/.profile}}
  nice, ionice: {flags: {switch: -NUM, text: -n -c --adjustment}, operands: command, wrapper: true}
  stdbuf: {flags: {text: -i -o -e}, operands: command, wrapper: true}
  nohup, setsid, exec, builtin, caffeinate, busybox: {operands: command, wrapper: true}
  command: {flags: {switch: -p}, operands: command, wrapper: true}
  command -v|-V:
    operands: text
    examples: {command -v rm: {runs: [command -v]}}
  flock:
    flags: {switch: -n -x -s, text: -w, line: -c}
    operands: write command
    renames: {-c: eval, --command: eval}  # After the file, these stand where the command would.
    wrapper: true
  watch: {flags: {switch: -d -t, text: -n --interval}, operands: line, flags_first: true}
  watch -x|--exec: {operands: command}
  script: {flags: {runs: -c --command}, operands: write}
  sudo, doas:
    flags: {switch: -n -E -H -S -k -b -i -s, text: -u --user -g --group -p, folder: -D --chdir}
    operands: command
    examples: {sudo -u root git push: {runs: [git push, sudo]}}
  su: {flags: {line: -c --command}, operands: text}
  xargs:
    flags:
      switch: -0 --null -r --no-run-if-empty -t --verbose -x
      text: -n --max-args -L -P --max-procs -s
      script: -d --delimiter
      placeholder: -I -J
    operands: command
    wrapper: true
    appends: true
    safe: '\\n|\n'
    examples:
      cat ids | xargs rm: {opaque: true}
      find src | xargs -I{} cp {} /tmp/out/: {reads: src/**}

  sh, bash, zsh, dash, ksh:
    flags: {switch: -e -u -x -l --login --noprofile --norc, script: -o}
    safe: pipefail|errexit|nounset|xtrace
    flags_first: true
    closed: true
    stdin: line
    examples:
      echo 'git push' | sh: {runs: [echo, git push, sh]}
  sh -c, bash -c, zsh -c, dash -c, ksh -c:
    operands: line text
    wrapper: true
    examples:
      bash -lc 'cd a && rm b': {runs: [rm], writes: a/b}
      sh -c "$x": {opaque: true}
  sh -n, bash -n, zsh -n: {operands: read}
  eval: {operands: line}
  trap: {operands: line text}
  set:
    flags: {switch: -e -u -x -v -E}
    operands: script
    safe: pipefail|errexit|nounset|xtrace|\+[euxv]+
    closed: true
  set -o: {}
  read:
    flags: {switch: -r -s, text: -d -n -t -p}
    operands: variable
    default: REPLY
    closed: true
  echo: {operands: text, prints: {'([^-\\][^\\]*)?': $arguments}}
  printf: {flags: {opaque: -v}, operands: script text, flags_first: true, unsafe: '.*%[-+ #\d.*]*n.*'}
  test: {flags: {opaque: -v}, operands: list}
  pwd: {operands: text, prints: {"": $cwd}}
  "true, false, :, sleep, seq, expr, basename, dirname, tr, which, type, uname, id, cal, yes": {operands: text}
  ? echo, printf, test, pwd, true, false, :, sleep, wait, seq, expr, basename, dirname, tr, which, type, uname, id, cal,
    whoami, uuidgen, nproc, uptime, free, pgrep, pidof, sw_vers, lscpu
  : {any_flag: true}
  anchorgate: {flags: {switch: --json, text: --agent}, operands: text}
  crontab: {flags: {switch: -l}}
  wait: {flags: {variable: -p}, operands: text}
  uuidgen: {prints: {"": "0"}}
  whoami: {prints: {"": user}}
  nproc: {prints: {"": "0"}}

  kill: {operands: pid}
  pkill, killall, fuser, systemctl, service, launchctl, supervisorctl, pm2: {operands: process}
  pgrep, pidof: {operands: text, prints: {'.*': $processes}}

  # Each of these looks the name up among the project's packages, and some download what they miss.
  npx, bunx, pnpx, npm exec, pnpm exec, yarn exec, bun x:
    flags: {switch: -y --yes --no-install --no -q --quiet, runs: -c --call}
    operands: command
    only: *project-programs
    renames: &packages
      anchorgate@*: anchorgate
      anchorgate==*: anchorgate
      "@anthropic-ai/claude-code*": claude
      "@openai/codex*": codex
      "@google/gemini-cli*": gemini
      openclaw@*: openclaw
    wrapper: true
    loads_project: true
    examples:
      npx tsc --noEmit: {runs: [tsc]}
      npx ls: {opaque: true}
  python, python3, python3.10, python3.11, python3.12, python3.13, python3.14:
    flags: {switch: -u -B -I -E -s -O -q -V --version, text: -W -X, opaque: -c}
    flags_first: true
  python -m, python3 -m, python3.10 -m, python3.11 -m, python3.12 -m, python3.13 -m, python3.14 -m:
    operands: command
    only: *project-programs
    renames: {gateway: anchorgate, gateway.*: anchorgate}
    wrapper: true
    loads_project: true  # The folder that it runs in comes first on the import path.
    examples:
      python -m pytest -q: {runs: [pytest]}
      python3 -m gateway resume: {runs: [anchorgate]}
  uv run, poetry run, pdm run, pipenv run, hatch run, rye run, bundle exec:
    flags:
      switch: -q --quiet --frozen --locked --no-sync --offline --all-extras --all-groups --dev --no-dev --active -m
      text: --extra --group --package
      script: -p --python
      folder: --directory --project
    safe: '[\d.]+'
    operands: command
    renames: {gateway: anchorgate}
    wrapper: true
    loads_project: true
    in_place: true
    examples:
      uv run --frozen pytest: {runs: [pytest]}
      uv run --with evil pytest: {opaque: true}
  uvx, pipx run, uv tool run, npm x, pnpm dlx, yarn dlx:
    flags: {switch: -q --quiet, text: --from --with --spec -p --python}
    operands: command
    renames: *packages
  mise exec, mise x: {operands: command, wrapper: true, loads_project: true}
