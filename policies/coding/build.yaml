# yaml-language-server: $schema=../policy.schema.json
#
# These run the workspace's own code, so they are local only inside the workspace.
version: 1
actions:
  - id: run-tests
    class: local
    only_known: true
    match:
      command: [pytest, unittest, doctest, tox, nox, coverage, go test, gotestsum, cargo test, cargo nextest, cargo bench,
                jest, vitest, mocha, ava, playwright test, cypress run, node --test, deno test, npm test, npm t,
                pnpm test*, pnpm vitest, pnpm jest, yarn test*, yarn jest, yarn vitest, bun test, rspec, phpunit,
                dotnet test, swift test, mix test, zig test, bazel test, flutter test, dart test, ctest, bats,
                rails test, bin/rails test, bin/rspec, pest, php artisan test, composer test, ng test, meson test,
                stack test, cabal test, dune test, dune runtest, deno task test]
    examples:
      match: [{tool: Bash, program: go, argv: [test, ./...]}]

  - id: run-build
    class: local
    only_known: true
    match:
      command: [go build, go generate, go mod tidy, go mod verify, go mod download, go work sync, cargo build, cargo check,
                cargo doc, cargo clean, tsc, tsgo, vue-tsc, vite build, vite dev, next build, next dev, astro dev,
                astro build, astro check, nuxt build,
                webpack, rollup, esbuild, tsup, bun build, deno check, compileall, py_compile, venv, uv venv, uv build,
                uv lock, poetry build, sphinx-build, mkdocs build, dotnet build, dotnet clean, swift build, mix compile,
                zig build, bazel build, meson setup, meson compile, gcc, g++, cc, c++, clang, clang++, rustc,
                javac, cmake, ng build, stack build, cabal build, dune build, rails routes, bin/rails routes,
                source .venv/bin/activate, source venv/bin/activate, . .venv/bin/activate, . venv/bin/activate]
    examples:
      match: [{tool: Bash, program: cargo, argv: [build, --release]}]

  - id: run-lint
    class: local
    only_known: true
    match:
      command: [ruff check, ruff format, black, isort, flake8, pylint, bandit, mypy, pyright, basedpyright, ty check,
                lint-imports, pre-commit run, go vet, go fmt, gofmt, goimports, gofumpt, golangci-lint run,
                golangci-lint fmt, staticcheck, cargo clippy, cargo fmt, rustfmt, eslint, prettier, biome check, biome lint,
                biome format, biome ci, oxlint, stylelint, markdownlint, svelte-check, knip, next lint, node --check,
                deno lint, deno fmt, rubocop, standardrb, phpstan, dotnet format, mix format, zig fmt, dart analyze,
                flutter analyze, clang-format, shellcheck, shfmt, actionlint, hadolint, yamllint, ruby -c, bin/rubocop, php -l,
                pint, phpcs, psalm, composer validate, ng lint, swiftlint, swiftformat, ktlint, mix credo, dart format,
                terraform fmt, terraform validate, helm lint]
    examples:
      match: [{tool: Bash, program: ruff, argv: [check, .]}]

  # Each starts another command, which is judged too, after it has loaded code or settings from the project.
  - id: run-launcher
    class: read
    only_known: true
    match:
      command: [python -m, python3 -m, python3.1* -m, uv run, poetry run, pdm run, pipenv run, hatch run, rye run,
                bundle exec, npx, bunx, pnpx, npm exec, pnpm exec, yarn exec, bun x, mise exec, mise x, .venv/bin/, venv/bin/, node_modules/.bin/,
                vendor/bin/]
    examples:
      match: [{tool: Bash, program: uv, argv: [run]}]

  - id: run-task
    class: local
    only_known: true
    match:
      command: &tasks
        [tox, nox, pnpm dev, yarn dev, pnpm test*, yarn test*,
         make, gmake, ninja, just, task, rake, turbo, nx, gradle, ./gradlew, mvn, ./mvnw, sbt, mise run, npm run, pnpm run,
         yarn run, bun run, pnpm build*, pnpm lint*, pnpm check*, pnpm format*, pnpm fix*, pnpm typecheck*, pnpm type-check,
         pnpm tsc, yarn build*, yarn lint*, yarn check*, yarn format*, yarn fix*, yarn typecheck*, yarn type-check, yarn tsc]
    examples:
      match: [{tool: Bash, program: npm, argv: [run, build]}]

  # A task's name is all that there is to go by. One that known/tasks.yaml does not list is opaque, and these
  # words hold even a name that it does list, such as `build-and-deploy`.
  - id: task-publish
    class: outbound
    match:
      command: *tasks
      argv:
        regex: '(?i)([^-\s]\S*)?(deploy|publish|release|push|upload|promote|rollout)\S*|(ship|send|notify)\S*|(\w\S*[:_-])?(jib|gh-pages|apply|sync)([:_-]\S*)?|--(scan|publish\S*)'
    examples:
      match: [{tool: Bash, program: make, argv: [docker-push]}]
      no_match: [{tool: Bash, program: make, argv: [build, --release]}]

  - id: task-install
    class: config
    match:
      command: *tasks
      argv: {regex: '(?i)([^-\s]\S*)?(install|bootstrap|migrat|provision|destroy|teardown|nuke|wipe|purge)\S*|db[:_-]\S*|upgrade\S*'}
    examples:
      match: [{tool: Bash, program: make, argv: [install]}]

  - id: task-discard
    class: irreversible
    match:
      command: *tasks
      argv:
        regex: '(?i)(\w\S*[:_-])?(reset|drop|seed|truncate|delete|rollback|prune)([:_-]\S*)?|clean[:_-](db|data|docker|volume)\S*'
    examples:
      match: [{tool: Bash, program: pnpm, argv: [run, "test:db:reset"]}]

  # Its targets are in lower case, and `Release` is a kind of build.
  - id: cmake-install
    class: config
    match:
      program: cmake
      argv: {regex: '(--target=|[^-\s]\S*)?(install|INSTALL|deploy|publish|release|push|upload)\S*'}
    examples:
      match: [{tool: Bash, program: cmake, argv: [--build, b, --target=install]}]
      no_match: [{tool: Bash, program: cmake, argv: [--build, b, --config, Release]}]

  - id: test-upload
    class: outbound
    match: {program: cypress, argv: --record*}
    examples:
      match: [{tool: Bash, program: cypress, argv: [run, --record]}]

  - id: task-exec
    class: opaque
    match:
      command: *tasks
      argv: {regex: '(exec|e|eval|run-commands)([: ].*)?|:::'}
    examples:
      match: [{tool: Bash, program: tox, argv: [exec, --, sh]}]
