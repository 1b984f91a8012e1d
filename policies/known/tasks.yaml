# Task runners. What a task does is in the project's files, so its name is all that there is to go by.
# `known_operands` has the names that by custom build, test or check. Any other is left to the operator.
programs:
  ? make, gmake, ninja, just, task, rake, turbo, nx, nx *, tox, nox, gradle, ./gradlew, mvn, ./mvnw, sbt, mise *
  : {operands: task, in_place: true}
  # A usual verb with any words after it, any words before one of the plainest verbs, or a file to build or test.
  ? make, gmake, ninja, just, task, rake, turbo, nx *, tox, nox, mise run, npm *, pnpm run *, composer *
  : known_operands: >-
      ((pre|post)?(all|default|help|list|ci|\w*(build|clean|tests?|lint|checks?)|(build|test|lint|check)\w+|compile|bundle|pack(age)?|dist|minify|debug|specs?|unit|e2e|integration|smoke|preflight|verify|validate|vet|clippy|fmt|format|style|fix|tidy|prettier|biome|ruff|mypy|flake8|black|jest|mocha|jasmine|jshint|rollup|webpack|tsc|types?|typing|snap(shots?)?|report|size|prof(ile)?|perf|demo|examples?|changelog|licenses|cov|cover|coverage|bench(mark)?s?|docs?|html|gen|generate|codegen|proto|mocks?|dev|watch|server?|start|run|preview|storybook|analy[sz]e|knip|pre-?commit|prepare|preprocess|transpile|uglify|babel|esbuild|vite|vitest|eslint|stylelint|pytest|shellcheck|spell(ing)?|cspell|editorconfig|performance|fuzz|gen(parse|types|docs?|code|api|schema)|py(py)?[\d.]*)([:_/-][\w*-]+)*,?)+|([\w@.-]+[:_/#-])+(tests?|spec|build|compile|lint|check|typecheck|fmt|format|dev|generate|coverage)|browser|client|frontend|backend|libs?|css|sass|styles|assets|icons|(i18n|locales?)([:_-](extract|compile))?|manifests|man|c?tags|vendor|node\d+|(copy|update|remove|rm)[:_-](assets|static|files|types|docs|dist|build|bench|snap(shots?)?|goldens?|fixtures|package[\w.]*)|(bin|build|dist|out|tests?|spec)/\S*|\S+\.(o|a|so|pdf|html)|\d+
  make, gmake:
    flags:
      switch: >-
        -k -s -n -B -w -r -R -i -q -d --keep-going --silent --quiet --dry-run --just-print --always-make --jobs --trace
        --no-print-directory --output-sync --debug
      attached: -j -l -O
      folder: -C --directory
      opaque: -E --eval -f --file --makefile
    examples:
      make -C lib test: {writes: lib, known: true}
      make -j 4 build-linux: {known: true}
      make prod: {known: false}
      make SHELL=./x test: {opaque: true}
  ninja: {flags: {switch: -v -n --verbose, text: -j -k -l, folder: -C}}
  just:
    flags:
      switch: -l -n -q -v -u --list --summary --dry-run --quiet --verbose --unsorted
      text: -s --show
      folder: -d --working-directory
      opaque: -f --justfile -c --command --shell --shell-arg --set
  task:
    flags:
      switch: -l -a -s -v -f -n -p -w --list --list-all --silent --verbose --force --dry --parallel --watch --summary
      folder: -d --dir
      opaque: -t --taskfile -g --global
  rake:
    flags: {switch: -T -t -q -s -v --tasks --trace, write: -f --rakefile, folder: -C, opaque: -e -E -p --execute -r -g}
  turbo:
    flags:
      switch: --no-* --force --continue --parallel --affected --only --dry --dry-run --summarize
      text: -F --filter --concurrency --output-logs --log-order --ui
  nx *:
    flags:
      switch: --all --verbose --skip-nx-cache --parallel --watch --coverage --fix
      text: -p --projects --exclude --base --head -c --configuration --output-style
      task: -t --target --targets
    operands: argument
    examples:
      nx test web: {known: true}
      nx run web:wipe: {known: false}
      nx run-many -t lint wipe: {known: false}
  nx run, nx run-many, nx affected: {operands: task}
  tox: {flags: {switch: -q -v -r -l -a -p --recreate --parallel --notest --skip-missing-interpreters, task: -e}}
  nox: {flags: {switch: -l -r -R -v -x --list --reuse-existing-virtualenvs, text: -p --python, task: -s -e --session --sessions}}
  mise, mise *: {flags: {switch: -q --quiet --version, folder: -C --cd}}
  mise ls, mise tasks: {flags: {switch: -J --json --current --all --hidden --no-header}}
  mise run: {flags: {switch: -f -n -v --force --dry-run --verbose, opaque: -s --shell -t --tool}, operands: task argument}
  composer *: {flags: {switch: -n -q -v --no-* --strict, folder: -d --working-dir}, operands: argument, in_place: true}
  composer validate: {}

  # Gradle takes `pTML` for publishToMavenLocal, so each word of a name must be spelt out.
  gradle, ./gradlew, sbt:
    known_operands: >-
      :?([\w-]+[:/])*((build|assemble|bundle|compile|test|check|clean|lint|ktlint|detekt|spotless|checkstyle|jacoco|kover|scalafmt|javadoc|dokka|generate|connected)([A-Z][a-z0-9]{2,})*|[a-z]{3,}(Test|Jar)|jar|war|classes|package|doc|run|bootRun|tasks|projects|properties|dependencies|dependencyInsight|help|testOnly [\w.*]+)
  gradle, ./gradlew:
    flags:
      switch: >-
        -q -i -d -s -S -w -m -P* -D* --no-* --quiet --info --debug --warn --stacktrace --full-stacktrace --continue --offline
        --parallel --daemon --build-cache --configuration-cache --rerun --rerun-tasks --refresh-dependencies --dry-run
        --fail-fast --all --stop --status
      text: --tests -x --exclude-task --console --warning-mode --max-workers --configuration --dependency
      folder: -p --project-dir
      opaque: -I --init-script
    examples:
      ./gradlew :app:testDebugUnitTest: {known: true}
      ./gradlew pTML: {known: false}
  mvn, ./mvnw:
    single_dash: true
    flags:
      switch: >-
        -B -q -e -X -o -U -N -V -am -amd -ntp -fae -ff -D* -Dtest=** -P* -T* --batch-mode --quiet --errors --offline
        --also-make --no-transfer-progress --fail-at-end --update-snapshots
      text: -pl -rf -P -T --projects --threads
      write: -f --file
    known_operands: >-
      clean|validate|(test-)?compile|test|package|verify|integration-test|site|(generate|process)-(test-)?(re)?sources|dependency:(tree|list|analyze|resolve)|help:[\w-]+|(spotless|checkstyle|pmd|spotbugs|jacoco|fmt):(check|apply|format|report)|javadoc:javadoc|surefire:test|spring-boot:run
    examples: {mvn flyway:clean: {known: false}}

  ? npm, npm *, pnpm, pnpm *, yarn, yarn *, bun, bun *
  : flags:
      switch: -s --silent -r --recursive --workspaces --if-present --version -v
      text: --filter -F --workspace
      folder: --prefix -C --dir --cwd
      opaque: --script-shell --node-options --registry --userconfig
  npm, npm *: {flags: {switch: -q -ws --quiet --verbose --ignore-scripts --no-* --coverage --watch, text: -w --loglevel}}
  pnpm, pnpm run: {flags: {switch: -w --workspace-root --parallel --stream}}
  npm *, pnpm *, yarn *, bun *: {operands: argument, in_place: true}
  npm test, npm t, bun test, bun build, npm run, pnpm run, yarn run, bun run: {}
  npm run *, pnpm run *:
    examples:
      npm --prefix web run -s test: {runs: [npm run test], writes: web, known: true}
      npm run test -- --outputFile=/a: {writes: /w /a}
      pnpm run prisma:reset: {known: false}
  # With no task of that name, these run any installed program. A program's name has no colon, so only a plain
  # verb, or a name with a colon, is taken for a task.
  pnpm *, yarn *, bun *:
    runs_programs: true
    known_operands: >-
      (build|compile|clean|test|e2e|check|verify|validate|lint|fmt|format|fix|types|typecheck|coverage|bench|docs|generate|codegen|dev|start|preview|storybook)(:[\w:*-]+|-(all|fix|check|types|ci|watch|unit|e2e|storybook))?|type-check|(watch|tsc):[\w:-]+|([\w-]+:)+(test|build|lint|check|typecheck|format|dev|generate)
    examples:
      yarn run eslint src: {runs: [eslint]}
      bun run wrangler delete: {known: false}
  pnpm run *: {runs_programs: false}
  # What follows the task's name goes to the task.
  pnpm *, yarn *, bun run *, pnpm run *: {any_flag: true}
  yarn run watch, bun run watch: {operands: opaque, any_flag: false}
  bun test:
    flags:
      switch: -u --watch --coverage --bail --only --todo --update-snapshots
      text: -t --test-name-pattern --timeout --rerun-each
  bun build:
    flags: {switch: --minify --sourcemap --compile --splitting, text: --target --format --external, write: --outdir --outfile}

  ? npm ls, npm list, npm explain, npm why, npm root, npm prefix, npm view, npm info, npm show, npm outdated, pnpm ls,
    pnpm list, pnpm why, pnpm view, pnpm outdated
  : flags: {switch: -a -d -g -l -p -P -D --all --global --long --json --parseable --prod --dev, text: --depth --omit}
    operands: text
    in_place: false
    any_flag: false
    # A package in the registry, and no URL, repository or folder.
    known_operands: '(@[\w.-]+/)?\w[\w.-]*(@[\w.^~<>=*| -]+)?'
    examples:
      npm view left-pad@1 version: {known: true}
      npm view someone/repository: {known: false}
