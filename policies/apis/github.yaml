# yaml-language-server: $schema=../policy.schema.json
#
# GitHub's REST API, with the upstream's url set to https://api.github.com. Its own links to further pages name a
# repository or an organisation by number, so those forms are listed too.
version: 1
actions:
  - id: github-read
    class: read
    match:
      tool: github
      method: [GET, HEAD]
      path:
        [/advisories/**, /emojis, /events, /gists/**, /gitignore/**, /installation/repositories, /issues, /licenses/**,
         /meta, /notifications/**, /organizations/**, /orgs/**, /rate_limit, /repos/**, /repositories/**, /search/*,
         /teams/**, /user/**, /users/**]
    examples:
      match: [{tool: github, method: GET, path: /repos/acme/site/issues}]

  # A read of these returns secrets that were found, the values of variables, or URLs with keys in them.
  - id: github-secrets
    class: config
    match:
      tool: github
      path:
        regex: "(/repos/[^/]+/[^/]+|/(organizations|orgs|repositories)/[^/]+|/user)\
          /(hooks|migrations|secret-scanning|(actions|environments/.+)/(organization-)?variables)(/.*)?"
    examples:
      match: [{tool: github, method: GET, path: /repos/acme/site/secret-scanning/alerts}]
      no_match: [{tool: github, method: GET, path: /repos/acme/site/contents/hooks/a.py}]

  - id: github-mark-read
    class: local
    limit: 200/hour
    match: {tool: github, method: [PUT, PATCH], path: [/notifications/**, /repos/*/*/notifications]}
    examples:
      match: [{tool: github, method: PATCH, path: /notifications/threads/7}]

  # Other people see these. The path names the repository, so an exception can be kept to one.
  - id: github-post
    class: outbound
    match:
      tool: github
      method: &changes [POST, PUT, PATCH]
      path:
        regex: "/repos/[^/]+/[^/]+/(comments|commits|issues|labels|milestones|pulls)(/.*)?|/gists(/.*)?\
          |/user/(following|starred)/.*"
    examples:
      match: [{tool: github, method: POST, path: /repos/acme/site/issues}]

  # These change code, or run it. An exception for `github-post` does not cover a merge.
  - id: github-push
    class: outbound
    match:
      tool: github
      method: *changes
      path:
        regex: "/repos/[^/]+/[^/]+/(actions/(jobs|runs|workflows)|check-runs|check-suites|contents|deployments|dispatches\
          |forks|git|merge-upstream|merges|pulls/[^/]+/(merge|update-branch)|releases|statuses)(/.*)?"
    examples:
      match: [{tool: github, method: PUT, path: /repos/acme/site/pulls/7/merge}]

  - id: github-settings
    class: config
    match:
      tool: github
      method: *changes
      path:
        regex: "/repos/[^/]+/[^/]+(/(actions/(permissions|runners|secrets)|autolinks|branches|collaborators|dependabot\
          |environments|generate|invitations|keys|pages|rulesets|subscription|topics|transfer)(/.*)?)?\
          |/(orgs|teams)/.*|/user(/(emails|gpg_keys|keys|repos|repository_invitations|subscriptions)(/.*)?)?"
    examples:
      match: [{tool: github, method: PUT, path: /repos/acme/site/collaborators/someone}]

  - id: github-delete
    class: irreversible
    match: {tool: github, method: DELETE, path: [/gists/**, /notifications/**, /orgs/**, /repos/**, /teams/**, /user/**]}
    examples:
      match: [{tool: github, method: DELETE, path: /repos/acme/site}]

  # One document can both read and change, and no rule can tell which it does.
  - id: github-graphql
    class: opaque
    match: {tool: github, path: /graphql}
    examples:
      match: [{tool: github, method: POST, path: /graphql}]
