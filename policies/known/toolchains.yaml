# Compilers, test runners and linters. Most run the project's own code, so they work `in_place`. What is left
# to guard is a flag that writes elsewhere, empties a folder, uploads or installs.
programs:
  ? pytest, unittest, doctest, coverage *, jest, vitest, mocha, ava, playwright *, cypress *, rspec, phpunit, ctest,
    bats, gotestsum, mypy, pyright, basedpyright, ty *, flake8, pylint, bandit, lint-imports, pre-commit *, compileall,
    py_compile, sphinx-build, mkdocs *, tsc, tsgo, vue-tsc, svelte-check, knip, vite, next, astro, nuxt, webpack, rollup,
    esbuild, tsup, golangci-lint *, staticcheck, phpstan, dotnet *, swift *, mix *, zig *, deno *, cmake, meson *,
    bazel *, flutter *, dart *, gcc, g++, cc, c++, clang, clang++, rustc, javac, pest, phpcs, psalm, ng *, rails *,
    stack *, cabal *, dune *, helm *, terraform *
  : in_place: true
    flags:
      switch: &usual >-
        -v -q --no-* --verbose --quiet --silent --debug --color --colors --watch --check --diff --fix --write --strict
        --all --list --dry-run --ci --coverage --release --json --parallel --fail-fast --cache
      write: -o --output --outDir --outdir --outFile --outfile --out-dir --output-file --junitxml --junit-xml
      read: --config
  # Formatters rewrite their operands.
  ? ruff *, black, isort, prettier, eslint, biome *, oxlint, stylelint, markdownlint, rustfmt, rubocop, standardrb,
    clang-format, gofmt, goimports, gofumpt, shfmt, pint, swiftlint, swiftformat, ktlint, dart format, terraform fmt
  : {operands: write, in_place: true, flags: {switch: *usual, read: --config}}
  ruff, ty, biome, golangci-lint, mkdocs, playwright, dotnet, swift, deno: {flags: {switch: --version}}
  shellcheck: {any_flag: true}
  actionlint: {single_dash: true, flags: {switch: -color -no-color -oneline -verbose, text: -ignore -format}}
  hadolint, yamllint:
    flags: {switch: -s --strict --no-*, text: -f -d -t --format --ignore --failure-threshold, read: -c --config}

  # Python
  pytest:
    flags:
      switch: >-
        -x -s -l --exitfirst --lf --last-failed --ff --failed-first --nf --sw --stepwise --co --collect-only --showlocals
        --full-trace --setup-show --fixtures --markers --strict-markers --strict-config --disable-warnings --runxfail
        --doctest-modules --cache-clear --cov --cov-branch --cov-append --continue-on-collection-errors --benchmark-only
        --benchmark-skip --benchmark-disable --snapshot-update --reuse-db --create-db --forked --headed --runslow
        --nomigrations --no-migrations --hypothesis-*
      text: >-
        -k -m -n -W -p -r --tb --maxfail --durations --durations-min --capture --show-capture --deselect --ignore
        --ignore-glob --timeout --dist --numprocesses --reruns --count --log-level --log-cli-level --import-mode
        --asyncio-mode --cov-fail-under --browser --randomly-seed --doctest-glob --ds
      script: -o --override-ini --cov-report
      read: -c --rootdir --cov-config
      write: --log-file --html --debug
      erase: --basetemp
      opaque: --pastebin
    safe: >-
      (term|term-missing|html|xml|json|lcov)?(:\w[\w.-]*)?|addopts=|(log_cli\w*|asyncio_\w+|timeout\w*|filterwarnings|xfail_strict|console_output_style)=[\w:]*
    examples:
      pytest -k 'a or b' tests: {reads: tests, writes: /w, known: true}
      pytest --report-log=/a: {known: false}
  unittest, doctest: {flags: {switch: -b -c -f --buffer --failfast --locals, text: -k -p --pattern, read: -s -t}}
  coverage *:
    flags:
      switch: -m -i --show-missing --skip-covered --skip-empty --ignore-errors
      text: --include --omit --fail-under --sort --format --precision
      write: -d --directory
  coverage run: {operands: command, flags: {switch: -m -a -p --branch, text: --source}, only: pytest unittest}
  mypy:
    flags:
      switch: >-
        --show-* --hide-* --warn-* --disallow-* --allow-* --strict-* --check-untyped-defs --ignore-missing-imports --pretty
        --explicit-package-bases --namespace-packages --incremental
      text: >-
        -p -m --package --module --exclude --python-version --platform --follow-imports --enable-error-code
        --disable-error-code
      read: --config-file
      write: --cache-dir --html-report --txt-report
  pyright, basedpyright, ty *:
    flags: {switch: -w --outputjson --warnings --stats, text: --level --pythonversion --python-version --output-format, read: -p --project}
  ruff *:
    flags:
      switch: -e -n -w --unsafe-fixes --fix-only --show-* --statistics --preview --exit-zero --isolated --add-noqa --force-exclude
      text: >-
        --select --ignore --extend-select --extend-ignore --fixable --unfixable --exclude --extend-exclude --output-format
        --line-length --target-version
      write: -o --output-file
  black, isort:
    flags: {switch: -c -S -C --check-only --preview --fast, text: -l -t --line-length --target-version --profile --exclude --skip}
  flake8, pylint, bandit:
    flags:
      switch: -E -l -i -r --count --statistics --show-source --exit-zero --errors-only --recursive --score --reports
      text: >-
        -j -d -e -f -x -s --select --ignore --extend-ignore --exclude --max-line-length --max-complexity --disable --enable
        --fail-under --format --skip --severity-level
      read: -c --rcfile
  pre-commit *: {flags: {switch: -a --all-files --files --show-diff-on-failure, text: --hook-stage --from-ref --to-ref, read: -c}}
  compileall: {flags: {switch: -f -l, text: -j -x}, operands: write}
  sphinx-build:
    flags: {switch: -W -n -a -E -T --keep-going --fail-on-warning, text: -b -M -j -D --builder, write: -d}
    operands: read write
  mkdocs *: {flags: {switch: -s -c --clean --dirty, read: -f --config-file, erase: -d --site-dir}}
  json.tool:
    flags: {switch: --sort-keys --compact --json-lines --tab --no-*, text: --indent}
    operands: read write
  venv, uv venv:
    flags: {switch: --seed --system-site-packages --without-pip --copies --symlinks, text: --prompt, script: -p --python}
    safe: '(python)?[\d.]+'
    operands: write
    default: .venv
  venv --clear, uv venv --clear|-c: {operands: erase}
  uv, uv *: {flags: {switch: -q --quiet --version --offline, folder: --directory --project}}
  uv pip *, pip *, pip3 *, poetry *, bundle *, gem *, brew *: {}
  ? pip list, pip show, pip freeze, pip check, pip3 list, pip3 show, pip3 freeze, uv pip list, uv pip show, uv pip freeze,
    uv pip tree, uv tree, poetry show
  : flags:
      switch: >-
        -o -u -e -l -v -q -t --outdated --uptodate --editable --exclude-editable --local --user --not-required --all
        --files --verbose --tree --latest --top-level --invert --frozen --locked --no-* --disable-pip-version-check
      text: --format --exclude -d --depth --package --only
    examples:
      pip list --outdated: {known: true}
      pip list -i https://a.example: {known: false}
  pip show, pip3 show, uv pip show: {flags: {switch: -f}}
  uv build, uv lock, poetry build:
    in_place: true
    flags:
      switch: -U --no-* --wheel --sdist --all-packages --check --locked --dry-run --upgrade
      text: -P -f --upgrade-package --package --format
      write: -o --out-dir
  uv build, uv lock: {flags: {opaque: -f}}
  brew *:
    flags: {switch: -1 -v --versions --formula --cask --json --installed --tree --verbose}
    operands: text
    known_operands: '\w[\w+-]*(@[\d.]+)?'  # A path or a tap is Ruby code to load.

  # JavaScript
  node:
    flags:
      switch: -v --no-warnings --trace-* --experimental-* --enable-source-maps --watch --test-only --test-force-exit --test-update-snapshots
      text: >-
        --test-name-pattern --test-skip-pattern --test-reporter --test-concurrency --test-timeout --test-shard
        --test-coverage-include --test-coverage-exclude --test-coverage-lines --test-coverage-branches
        --test-coverage-functions
      write: --test-reporter-destination
      opaque: -e --eval -p --print -r --require --import
    flags_first: true
  node --test: {in_place: true}
  node --check|-c: {}
  jest, vitest, mocha, ava, playwright *, cypress *:
    flags:
      switch: >-
        -u -i -b -w -x --run --runInBand --bail --update --updateSnapshot --update-snapshots --watchAll --passWithNoTests
        --detectOpenHandles --forceExit --onlyChanged --changed --onlyFailures --findRelatedTests --listTests --showConfig
        --clearCache --logHeapUsage --collectCoverage --noStackTrace --typecheck --globals --ui --browser --recursive --exit
        --serial --headed --headless --last-failed --only-changed --fully-parallel --forbid-only --component --e2e
        --hideSkippedTests
        --check-leaks --full-trace --trace-* --coverage.enabled --coverage.reporter --coverage.provider --coverage.include
      text: >-
        -t -g -j -R --grep --grep-invert --testNamePattern --testPathPattern --testPathPatterns --testPathIgnorePatterns
        --testTimeout --timeout --maxWorkers --workers --max-failures --retries --retry --repeat-each --shard --project
        --selectProjects --reporter --reporters --coverageReporters --collectCoverageFrom --changedSince --env
        --environment --pool --mode --exclude --match --trace --coverageThreshold
      read: -c --spec --require --dir
      write: --outputFile --coverageDirectory
  playwright *: {flags: {erase: --output}}
  tsc, tsgo, vue-tsc:
    flags:
      switch: >-
        -b -w -d --no* --build --pretty --skipLibCheck --incremental --composite --declaration --declarationMap --sourceMap
        --emitDeclarationOnly --esModuleInterop --allowJs --checkJs --isolatedModules --resolveJsonModule --strict*
        --allowSyntheticDefaultImports --listFiles --listFilesOnly --showConfig --diagnostics --extendedDiagnostics
        --traceResolution --explainFiles --force --clean --init
      text: -t -m --target --module --moduleResolution --lib --jsx --types
      read: -p --project
      write: --declarationDir --tsBuildInfoFile
  eslint, oxlint, stylelint, markdownlint:
    flags:
      switch: --fix-dry-run --report-unused-disable-directives --deny-warnings --stats
      text: >-
        -f -D -A --format --formatter --ext --max-warnings --rule --fix-type --ignore --ignore-pattern --print-config
        --plugin --parser --env --cache-strategy
      read: -c --ignore-path
      write: -o --output-file --cache-location
  prettier:
    flags:
      switch: -w -c -l -u --list-different --ignore-unknown --single-quote --use-tabs
      text: --log-level --loglevel --parser --print-width --tab-width --trailing-comma --end-of-line --prose-wrap
      read: --ignore-path
  biome *:
    flags:
      switch: --unsafe --apply --apply-unsafe --staged --changed --error-on-warnings
      text: --max-diagnostics --diagnostic-level --reporter --only --skip --since
  svelte-check, knip: {flags: {switch: --production --fail-on-warnings, text: --threshold --reporter --include --exclude --output, read: --tsconfig}}
  vite, next, astro, nuxt, webpack, rollup, esbuild, tsup, ng *:
    flags:
      switch: >-
        -w --sourcemap --minify --bundle --splitting --dts --ssr --turbo --turbopack --webpack --progress --profile
        --strictPort --force --aot --code-coverage --external:** --define:*
      text: >-
        -m -p --mode --port --base --target --format --platform --logLevel --log-level --env --configuration --browsers
        --include --max-warnings --packages --resolve-extensions --loader --log-limit
  esbuild: {flags: {switch: --banner:** --footer:**}}
  rollup, webpack: {flags: {switch: -c}}
  vite, astro: {flags: {erase: --outDir}}
  deno *:
    flags: {switch: -A --allow-* --unstable-* --doc --frozen, text: --filter, read: -c}

  # Go
  go: {single_dash: true, flags: {folder: -C}}
  go *:
    single_dash: true
    flags:
      switch: >-
        -cover -c -e -t -m -n -a -u -v -x -test -race -short -failfast -json -benchmem -trimpath -buildvcs -deps -all -src
        -diff -fullpath -mod=vendor* -mod=readonly*
      text: >-
        -run -bench -tags -timeout -count -skip -list -p -parallel -cpu -shuffle -benchtime -fuzz -fuzztime -covermode
        -coverpkg -vet -f -go -compat -buildmode
      read: -func -html
      write: -o -coverprofile -cpuprofile -memprofile -trace -outputdir
      script: -ldflags -gcflags
      folder: -C
      opaque: -exec -toolexec -vettool -overlay
    unsafe: .*-ext.*
    operands: list
    known_operands: '[^@]*'  # With a version, any module is fetched from the host in its name.
    examples:
      go test -run 'A|B' ./...: {runs: [go test], writes: /w, known: true}
      go test --exec=sh .: {opaque: true}
      go list -m a.example/b@latest: {known: false}
  go test, go build, go vet, go fmt, go generate, go run, go mod *, go work *, go tool *: {in_place: true}
  go test: {flags: {switch: -update -args}}
  go env -w|-u: {}
  gofmt, goimports, gofumpt: {single_dash: true, flags: {switch: -l -w -d -s -e -extra, text: -local -r}}
  golangci-lint *:
    flags:
      switch: -n -d --new --fast --fast-only --tests --disable-all --enable-all --allow-parallel-runners
      text: >-
        -E -D -j --enable --enable-only --disable --timeout --build-tags --new-from-rev --new-from-merge-base
        --max-issues-per-linter --max-same-issues --out-format
      read: -c
  staticcheck: {single_dash: true, flags: {switch: -tests, text: -checks -tags -f -go}}
  gotestsum:
    flags:
      switch: --rerun-fails --format-*
      text: -f --format --packages --hide-summary
      write: --junitfile --jsonfile
      opaque: --raw-command --post-run-command
    operands: argument

  # Rust
  cargo, cargo *:
    flags: {switch: -q --quiet -v --locked --offline --frozen --version -V, write: --target-dir, opaque: --config -Z}
  cargo *:
    flags:
      switch: >-
        -r -d --no-* --verbose --release --workspace --all --all-targets --all-features --lib --bins --tests --benches
        --examples --doc --check --fix --allow-dirty --allow-staged --keep-going --duplicates --document-private-items
        --timings --nocapture
      text: >-
        -p --package --features -F -j --jobs --bin --test --bench --example --target --profile --exclude --color
        --message-format --format-version --depth -i --invert -e --edges -E --retries
      write: --manifest-path
    operands: text
    in_place: true
  cargo test, cargo bench, cargo clippy, cargo fmt: {operands: argument}
  cargo clean: {flags: {erase: --target-dir}}
  rustc, rustfmt: {flags: {switch: -O -g --test, text: -A -W -D --edition --crate-type --crate-name --explain}}

  # C and its build systems
  gcc, g++, cc, c++, clang, clang++:
    single_dash: true
    flags:
      switch: >-
        -c -S -E -w -MM -MD -MMD -MP -O* -g* -W* -f* -m* -l* -std=* -stdlib=* -pedantic* -I** -L** -D** -U* -pthread
        -shared -static -pipe -ansi -pie -no-pie -rdynamic -fsanitize=**
      text: -I -L -D -l -x -isystem -framework -arch
      read: -include
      write: -MF
      opaque: -wrapper -fplugin -B -specs
    known_operands: '[^@].*'
  clang-format:
    single_dash: true
    flags: {switch: -i -n -Werror -dry-run, text: -style}
  cmake:
    flags:
      switch: --clean-first --fresh -Wno-dev --list-presets
      attached: -j
      text: -D -U -G -t --target --config --preset
      list: -S
      write: -B --build
      opaque: -E -P --install
  ctest:
    flags:
      switch: -V -N --output-on-failure --rerun-failed --stop-on-failure --progress
      attached: -j
      text: -R -E -L -C --timeout --preset
      folder: --test-dir
  meson *:
    flags: {switch: -D* --reconfigure --print-errorlogs, text: -j --buildtype --suite, folder: -C, opaque: --wrapper}
  meson setup: {operands: write}
  bazel *:
    flags: {switch: -k --keep_going --verbose_failures --nocache_test_results, text: -c -j --jobs --config --test_output --test_filter}

  # Other languages
  javac:
    single_dash: true
    flags: {switch: -g -Xlint* -Werror -deprecation, text: -cp -classpath -sourcepath -source -target -encoding --release, write: -d}
    known_operands: '[^@].*'
  dotnet: {flags: {switch: --info}}
  dotnet *:
    flags:
      switch: --nologo --verify-no-changes --list-tests -warnaserror -p:Configuration=* -p:CollectCoverage=*
      text: -c -f -r -v --configuration --framework --runtime --verbosity --filter --collect --severity
      script: -l --logger
      write: --results-directory
    safe: '\w+(;verbosity=\w+)?'
    known_operands: '[^:@]*'  # It also takes a flag as /t:Publish.
  swift *: {flags: {switch: --build-tests --enable-code-coverage, text: -c --configuration --filter --skip --target --product}}
  swiftlint, swiftformat, ktlint: {flags: {switch: -F --lint --format, text: --swiftversion}}
  flutter *, dart *:
    flags: {switch: --fatal-* --set-exit-if-changed --update-goldens, text: -n -r -j -t -l --name --plain-name --reporter --tags --line-length}
  mix *:
    flags:
      switch: --force --cover --failed --stale --trace --warnings-as-errors --check-formatted
      text: --only --exclude --include --seed --max-failures
  zig *: {flags: {switch: -D*, text: -O --summary --test-filter, write: -p --prefix}}
  stack *, cabal *: {flags: {switch: --fast --pedantic --enable-tests --test-show-details, attached: -j, opaque: --exec --copy-bins --test-wrapper}}
  dune *: {flags: {switch: -w -f --force, text: -j --profile}}
  ruby, php: {flags: {switch: -v -w, opaque: -r -e -d}, flags_first: true}
  php: {in_place: true, operands: read argument}
  ruby -c, php -l, php -v|--version: {closed: true, in_place: false, operands: read}
  rspec, rails *:
    flags:
      switch: -b --backtrace --only-failures --next-failure --profile --expanded
      text: -e -f -t -n -g -c --example --format --tag --seed --order --name --grep
      write: --out
  rubocop, standardrb:
    flags:
      switch: -a -A -D -P -l -x --autocorrect --autocorrect-all --auto-correct --display-cop-names --force-exclusion
      text: -f --format --only --except --fail-level
      read: -c
  phpunit, pest, phpstan, phpcs, psalm, pint:
    flags:
      switch: -p -s --testdox --stop-on-* --display-* --coverage-text --test --dirty --bail --show-info
      text: -l --filter --testsuite --group --exclude-group --level --memory-limit --error-format --standard --min
      read: -c --configuration
      write: --log-junit --coverage-html --coverage-clover
  bats: {flags: {switch: -r -t -p -T --tap --recursive --timing --print-output-on-failure, text: -f -j --filter --jobs}}
  shfmt: {flags: {switch: -l -w -d -s -ci -bn -sr, text: -i -ln}}
  terraform *: {single_dash: true, flags: {switch: -check -diff -recursive -json -no-color -list -write}}
  helm *: {flags: {switch: --short --with-subcharts, text: --set, read: -f --values}}
