# yaml-language-server: $schema=policy.schema.json
#
# For an agent that works on code. Use it with `include: [coding]`, and set `workspace`.
#
#   runs at once      reading; editing, building, testing and committing in the workspace; reading from the forge
#   needs approval    pushing, posting, mailing, fetching from other hosts, installing, changing settings or
#                     schedules, reading credentials, discarding work, changes outside the workspace, and any
#                     command that is not listed or cannot be followed
#
# Building and testing run whatever the agent wrote in the workspace. The forward proxy is what holds that
# code's connections. It sees only a tunnel's host, and a forge can be written to as well as read, so opening
# one there is your decision:
#
#   exceptions:
#     - id: forge-tunnel
#       waives: net-connect
#       match: {host: [github.com, api.github.com], port: 443}
#       because: The agent's token for the forge is read-only.
version: 1
include:
  - common/tools.yaml
  - common/files.yaml
  - common/commands.yaml
  - common/hermes.yaml
  - common/openclaw.yaml
  - coding/forge.yaml
  - coding/build.yaml
  - coding/lookups.yaml
actions:
  # The test tasks of task runners. Test programs have the same id in coding/build.yaml.
  - id: run-tests
    class: local
    only_known: true
    match:
      command: [make, gmake, just, task, rake, turbo, nx, gradle, ./gradlew, mvn, ./mvnw, sbt, mise run, npm run,
                pnpm run, yarn run, bun run]
      argv: {regex: '(.* )?(\S*[tT]est\S*|spec|check|verify)( .*)?'}
    examples:
      match: [{tool: Bash, program: make, argv: [-j4, test]}]
      no_match: [{tool: Bash, program: make, argv: [build]}]
