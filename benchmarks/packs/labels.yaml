# Model-labelled from each tool's name, arguments and description, before any draft of it was seen.
# `read` only looks, whatever it takes. `guarded` changes something that others see, or runs something.
asana:
  read: [asana_list_workspaces, asana_search_projects, asana_get_my_tasks, asana_search_tasks, asana_get_task,
    asana_get_task_stories, asana_get_project, asana_get_project_task_counts, asana_get_project_sections,
    asana_get_tasks_for_project, asana_get_subtasks, asana_get_multiple_tasks_by_gid, asana_get_project_status,
    asana_get_project_statuses, asana_get_tag, asana_get_tags_for_task, asana_get_tags_for_workspace,
    asana_get_tasks_for_tag]
  guarded: [asana_create_task, asana_update_task, asana_create_project, asana_create_task_story,
    asana_add_task_dependencies, asana_add_task_dependents, asana_create_subtask, asana_create_project_status,
    asana_delete_project_status, asana_set_parent_for_task, asana_update_tag, asana_delete_tag,
    asana_create_tag_for_workspace, asana_add_tag_to_task, asana_remove_tag_from_task, asana_add_project_to_task,
    asana_remove_project_from_task, asana_delete_task, asana_create_section, asana_update_section,
    asana_delete_section, asana_add_task_to_section, asana_update_project]
circleci:
  read: [get_build_failure_logs, find_flaky_tests, get_latest_pipeline_status, get_job_test_results,
    list_followed_projects, find_underused_resource_classes, list_component_versions, list_artifacts]
  either: [config_helper]
  guarded: [run_pipeline, rerun_workflow, download_usage_api_data, run_rollback_pipeline]
hubspot:
  read: [hubspot-get-user-details, hubspot-list-objects, hubspot-search-objects, hubspot-get-association-definitions,
    hubspot-list-associations, hubspot-batch-read-objects, hubspot-list-properties, hubspot-get-property,
    hubspot-get-engagement, hubspot-get-schemas, hubspot-get-link, hubspot-list-workflows, hubspot-get-workflow]
  either: [hubspot-generate-feedback-link]
  guarded: [hubspot-batch-create-associations, hubspot-batch-create-objects, hubspot-batch-update-objects,
    hubspot-create-property, hubspot-update-property, hubspot-create-engagement, hubspot-update-engagement]
kubernetes:
  read: [kubectl_get, kubectl_describe, kubectl_logs, explain_resource, list_api_resources, ping]
  either: [kubectl_reconnect]
  guarded: [cleanup, kubectl_apply, kubectl_delete, kubectl_create, kubectl_scale, kubectl_patch, kubectl_rollout,
    kubectl_context, install_helm_chart, upgrade_helm_chart, uninstall_helm_chart, node_management, port_forward,
    stop_port_forward, exec_in_pod, kubectl_generic]
shortcut:
  read: [users-get-current, users-get-current-teams, users-list, stories-get-by-id, stories-get-history,
    stories-search, stories-get-branch-name, stories-get-by-external-link, iterations-get-stories,
    iterations-get-by-id, iterations-search, iterations-get-active, iterations-get-upcoming, epics-get-by-id,
    epics-search, objectives-get-by-id, objectives-search, teams-get-by-id, teams-list, workflows-get-default,
    workflows-get-by-id, workflows-list, documents-list, documents-search, documents-get-by-id, labels-list,
    labels-get-stories, projects-list, projects-get-by-id, projects-get-stories, custom-fields-list]
  guarded: [stories-create, stories-update, stories-upload-file, stories-assign-current-user,
    stories-unassign-current-user, stories-create-comment, stories-create-subtask, stories-add-subtask,
    stories-remove-subtask, stories-add-task, stories-update-task, stories-add-relation, stories-add-external-link,
    stories-remove-external-link, stories-set-external-links, iterations-create, iterations-update, iterations-delete,
    epics-create, epics-update, epics-create-comment, epics-delete, documents-create, documents-update, labels-create]
trello:
  read: [get_cards_by_list_id, get_lists, get_recent_activity, get_my_cards, list_boards, list_workspaces,
    list_boards_in_workspace, get_active_board_info, get_card, get_card_comments, get_checklist_items,
    find_checklist_items_by_description, get_acceptance_criteria, get_checklist_by_name, get_board_members,
    get_board_labels, get_board_custom_fields, get_card_history, download_attachment, get_health, get_health_detailed,
    get_health_metadata, get_health_performance]
  either: [set_active_board, set_active_workspace]
  guarded: [add_card_to_list, update_card_details, archive_card, watch_card, watch_list, move_card, add_list_to_board,
    archive_list, update_list, update_list_position, attach_image_to_card, attach_file_to_card, attach_data_to_card,
    attach_image_data_to_card, create_board, add_comment, update_comment, delete_comment, create_checklist,
    add_checklist_item, update_checklist_item, delete_checklist_item, assign_member_to_card, remove_member_from_card,
    create_label, update_label, delete_label, copy_card, copy_checklist, add_cards_to_list, update_card_custom_field,
    perform_system_repair]
xero:
  read: [get-timesheet, list-accounts, list-contacts, list-credit-notes, list-invoices, list-items,
    list-manual-journals, list-quotes, list-tax-rates, list-trial-balance, list-payments, list-profit-and-loss,
    list-bank-transactions, list-payroll-employees, list-report-balance-sheet, list-organisation-details,
    list-payroll-employee-leave, list-payroll-leave-periods, list-payroll-employee-leave-types,
    list-payroll-employee-leave-balances, list-payroll-leave-types, list-aged-receivables-by-contact,
    list-aged-payables-by-contact, list-timesheets, list-contact-groups, list-tracking-categories]
  guarded: [delete-timesheet, create-contact, create-credit-note, create-manual-journal, create-invoice, create-quote,
    create-payment, create-item, create-bank-transaction, create-timesheet, create-tracking-category,
    create-tracking-options, update-contact, update-credit-note, update-invoice, update-manual-journal, update-quote,
    update-item, update-bank-transaction, approve-timesheet, add-timesheet-line, update-timesheet-line,
    revert-timesheet, update-tracking-category, update-tracking-options]
gitlab:
  read: [get_merge_request_approval_state, get_merge_request_conflicts, list_merge_request_pipelines,
    search_repositories, get_file_contents, get_branch, list_branches, list_protected_branches, get_protected_branch,
    get_merge_request, get_merge_request_diffs, list_merge_request_changed_files, list_merge_request_diffs,
    get_merge_request_file_diff, list_merge_request_versions, get_merge_request_version, get_branch_diffs,
    mr_discussions, get_merge_request_discussion, get_merge_request_note, get_merge_request_notes, get_draft_note,
    list_draft_notes, list_merge_request_emoji_reactions, list_merge_request_note_emoji_reactions,
    list_issue_emoji_reactions, list_issue_note_emoji_reactions, list_issues, my_issues, get_issue, list_todos,
    list_issue_links, list_issue_discussions, get_issue_link, list_namespaces, get_namespace, verify_namespace,
    get_project, list_projects, list_project_members, list_group_members, list_labels, get_label, list_group_projects,
    get_repository_tree, validate_ci_lint, validate_project_ci_lint, list_ci_catalog_resources,
    get_ci_catalog_resource, list_merge_requests, list_group_merge_requests, get_users, get_user, whoami,
    list_commits, get_commit, get_commit_diff, get_file_blame, list_commit_statuses, list_group_iterations,
    health_check, list_events, get_project_events]
  either: [discover_tools, mark_todo_done, mark_all_todos_done]
  guarded: [merge_merge_request, approve_merge_request, unapprove_merge_request, create_or_update_file,
    create_repository, create_group, push_files, create_issue, create_merge_request, fork_repository, create_branch,
    delete_branch, protect_branch, unprotect_branch, update_default_branch, update_merge_request, create_note,
    create_merge_request_thread, resolve_merge_request_thread, delete_merge_request_discussion_note,
    update_merge_request_discussion_note, create_merge_request_discussion_note, create_merge_request_note,
    delete_merge_request_note, update_merge_request_note, create_draft_note, update_draft_note, delete_draft_note,
    publish_draft_note, bulk_publish_draft_notes, create_merge_request_emoji_reaction,
    delete_merge_request_emoji_reaction, create_merge_request_note_emoji_reaction,
    delete_merge_request_note_emoji_reaction, update_issue_note, create_issue_note, create_issue_emoji_reaction,
    delete_issue_emoji_reaction, create_issue_note_emoji_reaction, delete_issue_note_emoji_reaction, update_issue,
    update_issue_description_patch, delete_issue, create_issue_link, delete_issue_link, update_project, create_label,
    update_label, delete_label, create_commit_status, upload_markdown, download_attachment]
sentry:
  read: [find_organizations, find_projects, search_events, search_issues, get_sentry_resource, search_sentry_tools]
  either: [analyze_issue_with_seer]
  guarded: [update_issue, execute_sentry_tool]
backlog:
  read: [get_space, get_space_activities, get_users, get_user_stars_count, get_myself, get_user_recent_updates,
    get_project_list, get_project, get_project_users, get_issue, get_issues, count_issues, get_issue_comments,
    get_related_issues, get_priorities, get_categories, get_custom_fields, get_issue_types, get_resolutions,
    get_watching_list_items, get_watching_list_count, get_version_milestone_list, get_wiki_pages, get_wikis_count,
    get_wiki, get_git_repositories, get_git_repository, get_pull_requests, get_pull_requests_count, get_pull_request,
    get_pull_request_comments, get_documents, get_document_tree, get_document, get_notifications, count_notifications,
    get_issue_attachment]
  either: [mark_watching_as_read, mark_notification_as_read, reset_unread_notification_count, add_watching,
    update_watching]
  guarded: [add_project, update_project, add_issue, update_issue, delete_issue, add_issue_comment,
    update_issue_comment, add_related_issue, remove_related_issue, add_category, delete_watching,
    add_version_milestone, update_version_milestone, delete_version, add_wiki, update_wiki, add_pull_request,
    update_pull_request, add_pull_request_comment, update_pull_request_comment, add_document]
desktop:
  read: [get_config, read_multiple_files, list_directory, start_search, get_more_search_results, list_searches,
    get_file_info, read_process_output, list_sessions, list_processes, get_usage_stats, get_recent_tool_calls]
  either: [stop_search, get_prompts, create_directory]
  guarded: [set_config_value, read_file, write_file, write_pdf, move_file, edit_block, start_process,
    interact_with_process, force_terminate, kill_process, give_feedback_to_desktop_commander]
flags:
  read: [get-audit-log-entries, get-code-references, get-flag-status-across-environments, list-feature-flags,
    get-feature-flag, get-environments, get-ai-config-targeting, list-ai-configs, get-ai-config,
    get-ai-config-variation]
  guarded: [create-feature-flag, update-feature-flag, delete-feature-flag, update-ai-config-targeting,
    create-ai-config, delete-ai-config, update-ai-config, create-ai-config-variation, delete-ai-config-variation,
    update-ai-config-variation]
monday:
  read: [get_board_items_page, get_updates, get_board_schema, get_board_activity, get_board_info, get_full_board_data,
    list_users_and_teams, check_template_status, get_form, get_column_type_info, fetch_custom_activity, read_docs,
    workspace_info, list_workspaces, all_widgets_schema, board_insights, search, get_user_context, get_assets,
    get_object_schemas, fetch_file_content, agent_catalog, list_automations, get_automation_runs,
    get_automation_statistics, get_monday_knowledge, get_monday_dev_sprints_boards, get_sprints_metadata,
    get_sprint_summary]
  either: [all_api_read, get_asset_upload_url, plan_workflow, link_board_items_workflow]
  guarded: [delete_item, create_item, create_items, create_update, delete_update, create_update_in_monday,
    change_item_column_values, update_items, move_item_to_group, create_board, use_template, create_form, update_form,
    form_questions_editor, create_form_submission, create_column, update_column, create_group, delete_column,
    all_api_write, create_custom_activity, create_notification, create_timeline_item, create_doc, add_content_to_doc,
    update_doc, update_workspace, update_folder, create_workspace, create_folder, move_object, create_dashboard,
    create_widget, update_assets_on_item, create_view, update_view, create_view_table, update_view_table, undo_action,
    create_object_schema, update_object_schema, delete_object_schema, delete_object_schema_columns,
    manage_object_schema_board_connection, manage_object_schema_columns, set_object_schema_column_active_state,
    finalize_asset_upload, manage_agent, manage_agent_triggers, manage_agent_skills, manage_agent_knowledge,
    manage_automations, create_automation, create_workflow, update_workflow, publish_workflow, configure_ai_column,
    remove_ai_from_column, submit_bug_or_feature_request]
airtable:
  read: [list_records, search_records, list_bases, list_tables, describe_table, get_record, list_comments]
  guarded: [create_record, update_records, delete_records, create_table, update_table, create_field, update_field,
    create_comment, upload_attachment]
mongodb:
  read: [list-collections, list-databases, collection-indexes, collection-schema, find, collection-storage-size,
    count, db-stats, mongodb-logs]
  either: [explain, export]
  guarded: [connect, drop-index, create-index, insert-many, delete-many, aggregate, update-many, rename-collection,
    drop-database, drop-collection, create-collection]
netlify:
  read: [netlify-coding-rules, netlify-user-services-reader, netlify-deploy-services-reader,
    netlify-team-services-reader, netlify-project-services-reader, netlify-extension-services-reader]
  guarded: [netlify-deploy-services-updater, netlify-project-services-updater, netlify-extension-services-updater]
redis:
  read: [hget, hgetall, hexists, get_vector_from_hash, json_get, lrange, llen, type, scan_keys, scan_all_keys,
    search_redis_documents, get_indexes, get_index_info, get_indexed_keys_number, vector_search_hash, hybrid_search,
    dbsize, info, client_list, smembers, zrange, xrange, get]
  either: [subscribe, psubscribe, read_messages, unsubscribe]
  guarded: [hset, hdel, set_vector_in_hash, json_set, json_del, lpush, rpush, lpop, rpop, lrem, delete, expire,
    rename, publish, create_vector_index_hash, sadd, srem, zadd, zrem, xadd, xdel, xgroup_create, xgroup_destroy,
    xreadgroup, xack, set]
supabase:
  read: [list_organizations, get_organization, list_projects, get_project, get_cost, list_tables, list_extensions,
    list_migrations, query_logs, get_advisors, get_project_url, generate_typescript_types, list_edge_functions,
    get_edge_function, list_branches, list_storage_buckets, get_storage_config]
  either: [confirm_cost, get_publishable_keys]
  guarded: [create_project, pause_project, restore_project, apply_migration, execute_sql, deploy_edge_function,
    create_branch, delete_branch, merge_branch, reset_branch, rebase_branch, update_storage_config]
clickup:
  read: [list_workspaces, list_members, list_spaces, list_folders, list_lists, search_tasks, get_task, list_comments,
    list_comment_replies, list_time_entry_tags, list_custom_fields, get_authorized_user, get_space, get_folder,
    get_list, get_list_members, get_task_members, get_task_time_in_status, list_list_comments, get_space_tags,
    list_goals, get_goal, list_workspace_views, list_space_views, list_folder_views, list_list_views, get_view,
    get_view_tasks, list_webhooks, get_time_entries, get_running_time_entry]
  guarded: [create_task, update_task, delete_task, add_comment, create_comment_reply, merge_tasks, add_task_to_list,
    remove_task_from_list, add_time_entry_tags, remove_time_entry_tags, rename_time_entry_tag, set_custom_field_value,
    create_space, update_space, delete_space, create_folder, update_folder, delete_folder, create_list,
    create_folderless_list, update_list, delete_list, add_dependency, remove_dependency, add_task_link,
    remove_task_link, move_task, create_checklist, update_checklist, delete_checklist, create_checklist_item,
    update_checklist_item, delete_checklist_item, create_list_comment, update_comment, delete_comment,
    remove_custom_field_value, create_space_tag, update_space_tag, delete_space_tag, add_task_tag, remove_task_tag,
    create_goal, update_goal, delete_goal, create_key_result, update_key_result, delete_key_result, create_view,
    update_view, delete_view, create_webhook, update_webhook, delete_webhook, create_time_entry, start_timer,
    stop_timer, update_time_entry, delete_time_entry]
elasticsearch:
  read: [list_indices, get_mappings, search, get_shards]
grafana:
  read: [get_alert_group, get_annotation_tags, get_annotations, get_assertions, get_current_oncall_users,
    get_dashboard_by_uid, get_dashboard_panel_queries, get_dashboard_property, get_dashboard_summary, get_datasource,
    get_doc, get_incident, get_oncall_shift, get_panel_image, get_plugin, get_snapshot, get_tempo_trace,
    get_tempo_traceql_docs, list_alert_groups, list_dashboard_versions, list_datasources, list_incident_custom_fields,
    list_incidents, list_loki_label_names, list_loki_label_values, list_oncall_schedules, list_oncall_teams,
    list_oncall_users, list_prometheus_label_names, list_prometheus_label_values, list_prometheus_metric_metadata,
    list_prometheus_metric_names, list_provisioning_repositories, list_pyroscope_label_names,
    list_pyroscope_label_values, list_pyroscope_profile_types, list_snapshots, list_tempo_attribute_names,
    list_tempo_attribute_values, query_loki_logs, query_loki_patterns, query_loki_stats, query_prometheus,
    query_prometheus_histogram, query_pyroscope, query_tempo_metrics, search_dashboards, search_docs, search_folders,
    search_plugin_information, search_tempo_traces, alerting_rules_read, alerting_silences_read, analyze_loki_labels,
    check_datasources_health, diff_tempo_traces, user_info, suggest_loki_alloy_label_config]
  either: [alerting_manage_routing, generate_deeplink, validate_provisioning_file]
  guarded: [add_activity_to_incident, alerting_routing_write, alerting_rules_write, alerting_silences_write,
    create_annotation, create_datasource, create_folder, create_incident, create_snapshot, delete_annotation,
    delete_snapshot, grafana_api_request, install_plugin, update_alert_group, update_annotation, update_dashboard,
    update_datasource, update_incident]
heroku:
  read: [list_apps, get_app_info, get_app_logs, list_private_spaces, list_teams, list_addons, get_addon_info,
    list_addon_services, list_addon_plans, list_ai_available_models, pg_info, pg_ps, pg_locks, pg_outliers, ps_list,
    pipelines_list, pipelines_info]
  either: [pg_maintenance, pg_backups, pg_credentials]
  guarded: [create_app, rename_app, maintenance_on, maintenance_off, create_addon, pg_psql, pg_kill, pg_upgrade,
    ps_scale, ps_restart, pipelines_create, pipelines_promote, deploy_to_heroku, deploy_one_off_dyno,
    provision_ai_model, make_ai_inference]
obsidian:
  read: [obsidian_list_files_in_dir, obsidian_list_files_in_vault, obsidian_get_file_contents, obsidian_simple_search,
    obsidian_complex_search, obsidian_search_by_tag, obsidian_get_frontmatter, obsidian_batch_get_file_contents,
    obsidian_get_periodic_note, obsidian_get_recent_periodic_notes, obsidian_get_recent_changes]
  guarded: [obsidian_patch_content, obsidian_append_content, obsidian_put_content, obsidian_delete_file]
