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
