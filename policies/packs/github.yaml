# GitHub: @modelcontextprotocol/server-github 2025.4.
server: ["*github*"]
actions:
  - id: read
    class: read
    remote: true
    match:
      tool: [search_repositories, get_file_contents, list_commits, list_issues, search_code, search_issues,
             search_users, get_issue, get_pull_request, list_pull_requests, get_pull_request_files,
             get_pull_request_status, get_pull_request_comments, get_pull_request_reviews]
    examples: {match: [{tool: search_repositories}]}

  - id: comment
    class: outbound
    match: {tool: [create_issue, update_issue, add_issue_comment, create_pull_request, create_pull_request_review]}
    examples: {match: [{tool: create_issue}]}

  - id: push
    class: outbound
    match: {tool: [create_or_update_file, push_files, create_branch, update_pull_request_branch]}
    examples: {match: [{tool: create_or_update_file}]}

  - id: repository
    class: config
    match: {tool: [create_repository, fork_repository]}
    examples: {match: [{tool: create_repository}]}

  - id: merge
    class: irreversible
    match: {tool: merge_pull_request}
    examples: {match: [{tool: merge_pull_request}]}
