# yaml-language-server: $schema=../policy.schema.json
#
# GitLab's REST API, with the upstream's url set to https://gitlab.com, with or without /api/v4, and with
# `encoded_slashes: true`.
version: 1
actions:
  # Variables, hooks, triggers, integrations and the like are left out, because reading them returns secrets.
  - id: gitlab-read
    class: read
    match:
      tool: gitlab
      method: [GET, HEAD]
      path:
        regex: "(/api/v4)?/(events|groups|issues|merge_requests|namespaces|projects|search|snippets|todos|user|users|version\
          |users/[^/]+(/(events|projects))?|(projects|groups)/[^/]+(/pipelines(/[^/]+(/(bridges|jobs|test_report))?)?\
          |/(boards|deployments|environments|epics|events|forks|issues|iterations|jobs|labels|languages|members\
          |merge_requests|milestones|projects|releases|repository|search|snippets|subgroups|users|wikis)(/.*)?)?)"
    examples:
      match: [{tool: gitlab, method: GET, path: /api/v4/projects/acme%2Fsite/repository/files/src%2Fa.py/raw}]
      no_match:
        - {tool: gitlab, method: GET, path: /api/v4/projects/7/variables}
        - {tool: gitlab, method: GET, path: /api/v4/projects/7/pipelines/8/variables}

  - id: gitlab-mark-done
    class: local
    limit: 200/hour
    match: {tool: gitlab, method: POST, path: {regex: '(/api/v4)?/todos(/\d+)?/mark_as_done'}}
    examples:
      match: [{tool: gitlab, method: POST, path: /api/v4/todos/7/mark_as_done}]

  # A comment can hold a quick action such as /merge, so an exception for this action also lets the agent merge.
  - id: gitlab-post
    class: outbound
    match:
      tool: gitlab
      method: &changes [POST, PUT, PATCH]
      path:
        regex: "(/api/v4)?/(snippets|(projects|groups)/[^/]+/(boards|epics|issues|labels|merge_requests|milestones\
          |snippets|uploads|wikis))(/.*)?"
    examples:
      match: [{tool: gitlab, method: POST, path: /api/v4/projects/acme%2Fsite/issues}]

  - id: gitlab-push
    class: outbound
    match:
      tool: gitlab
      method: *changes
      path:
        regex: "(/api/v4)?/projects/[^/]+/(deployments|fork|jobs|merge_requests/[^/]+/(merge|rebase)|pipelines?|releases\
          |repository|statuses)([./].*)?"
    examples:
      match: [{tool: gitlab, method: PUT, path: /api/v4/projects/7/merge_requests/8/merge}]

  - id: gitlab-settings
    class: config
    match:
      tool: gitlab
      method: *changes
      path:
        regex: "(/api/v4)?/(projects|groups)(/[^/]+(/(access_tokens|archive|deploy_keys|deploy_tokens|environments|hooks\
          |integrations|invitations|members|pipeline_schedules|protected_\\w+|share|transfer|triggers|variables)(/.*)?)?)?"
    examples:
      match: [{tool: gitlab, method: POST, path: /api/v4/projects/7/members}]

  # With an administrator's token, this parameter makes the call as any other user.
  - id: gitlab-impersonate
    class: config
    match: {tool: gitlab, query: {sudo: {present: true}}}
    examples:
      match: [{tool: gitlab, method: GET, path: /api/v4/projects, query: {sudo: root}}]

  - id: gitlab-delete
    class: irreversible
    match: {tool: gitlab, method: DELETE, path: {regex: '(/api/v4)?/(projects|groups|snippets)/.*'}}
    examples:
      match: [{tool: gitlab, method: DELETE, path: /api/v4/projects/7}]

  # One document can both read and change, and no rule can tell which it does.
  - id: gitlab-graphql
    class: opaque
    match: {tool: gitlab, path: /api/graphql}
    examples:
      match: [{tool: gitlab, method: POST, path: /api/graphql}]
