# Notion: @notionhq/notion-mcp-server 2.5. The call does not show with whom a page is shared.
server: ["*notion*"]
actions:
  - id: read
    class: read
    remote: true
    match:
      tool: [API-get-user, API-get-users, API-get-self, API-post-search, API-get-block-children, API-retrieve-a-block,
             API-retrieve-a-page, API-retrieve-a-page-property, API-retrieve-a-comment, API-query-data-source,
             API-retrieve-a-data-source, API-list-data-source-templates, API-retrieve-a-database,
             API-retrieve-page-markdown]
    examples: {match: [{tool: API-get-user}]}

  - id: comment
    class: outbound
    match: {tool: API-create-a-comment}
    examples: {match: [{tool: API-create-a-comment}]}

  - id: write
    class: outbound
    match:
      tool: [API-patch-block-children, API-update-a-block, API-patch-page, API-post-page, API-update-a-data-source,
             API-create-a-data-source, API-move-page, API-update-page-markdown]
    examples: {match: [{tool: API-patch-block-children}]}

  - id: delete
    class: irreversible
    match: {tool: API-delete-a-block}
    examples: {match: [{tool: API-delete-a-block}]}
