# Jira and Confluence: mcp-atlassian 0.23. Colleagues see every change, so only reading runs at once.
server: ["*atlassian*"]
harmless_args: [operation]  # It names the permission that is checked.
actions:
  - id: read
    class: read
    remote: true
    match:
      tool: [jira_get_user_profile, jira_search_assignable_users, jira_get_issue_watchers, jira_get_issue,
             jira_search, jira_search_fields, jira_get_field_options, jira_get_project_issues, jira_get_transitions,
             jira_get_worklog, jira_download_attachments, jira_get_issue_images, jira_get_agile_boards,
             jira_get_board_issues, jira_get_sprints_from_board, jira_get_sprint_issues, jira_get_link_types,
             jira_batch_get_changelogs, jira_get_project_issue_types, jira_get_create_fields,
             jira_get_project_versions, jira_get_project_components, jira_get_all_projects, jira_search_projects,
             jira_get_project_fields, jira_get_service_desk_for_project, jira_get_service_desk_queues,
             jira_get_queue_issues, jira_get_request_types, jira_get_request_type_fields,
             jira_get_issue_proforma_forms, jira_get_proforma_form_details, jira_get_issue_dates, jira_get_issue_sla,
             jira_get_issue_development_info, jira_get_issues_development_info, jira_get_project_epic_hierarchy,
             jira_get_cross_project_dependencies, confluence_search, confluence_get_page,
             confluence_get_page_children, confluence_get_space_page_tree, confluence_get_comments,
             confluence_get_labels, confluence_get_inline_comments, confluence_search_user,
             confluence_get_page_history, confluence_get_page_diff, confluence_get_page_views,
             confluence_get_attachments, confluence_download_attachment, confluence_download_content_attachments,
             confluence_get_page_images, confluence_list_page_templates, confluence_get_page_template,
             confluence_get_page_restrictions, confluence_check_content_permissions, confluence_get_space_permissions]
    examples: {match: [{tool: jira_get_user_profile}]}

  - id: comment
    class: outbound
    match:
      tool: [jira_add_comment, jira_edit_comment, confluence_add_comment, confluence_reply_to_comment,
             confluence_add_inline_comment]
    examples: {match: [{tool: jira_add_comment}]}

  - id: write
    class: outbound
    match:
      tool: [jira_add_watcher, jira_remove_watcher, jira_create_issue, jira_batch_create_issues, jira_update_issue,
             jira_assign_issue, jira_move_issue, jira_add_worklog, jira_link_to_epic, jira_create_issue_link,
             jira_create_remote_issue_link, jira_transition_issue, jira_create_sprint, jira_update_sprint,
             jira_add_issues_to_sprint, jira_move_issues_to_backlog, jira_create_customer_request,
             jira_create_version, jira_batch_create_versions, jira_update_version, jira_update_proforma_form_answers,
             confluence_add_label, confluence_create_page, confluence_update_page, confluence_update_page_section,
             confluence_move_page, confluence_upload_attachment, confluence_upload_attachments,
             confluence_create_page_from_template, confluence_copy_page]
    examples: {match: [{tool: jira_add_watcher}]}

  - id: permissions
    class: config
    match: {tool: confluence_set_page_restrictions}
    examples: {match: [{tool: confluence_set_page_restrictions}]}

  - id: delete
    class: irreversible
    match: {tool: [jira_delete_issue, jira_remove_issue_link, confluence_delete_page, confluence_delete_attachment]}
    examples: {match: [{tool: jira_delete_issue}]}
