# Gmail, Calendar, Drive, Docs, Sheets, Slides, Forms, Chat, Tasks, Contacts and Apps Script: workspace-mcp 2.2.
server: ["*workspace*", "*gmail*"]
harmless_args: [action]
to_me:
  - waives: send
    arg: to
    shape: '[^@\s,;<>]+@[^@\s,;<>]+'
    only_args: [user_google_email, to, subject, body, body_format]
actions:
  - id: read
    class: read
    remote: true
    match:
      tool: [search_gmail_messages, get_gmail_message_content, get_gmail_messages_content_batch,
             get_gmail_attachment_content, get_gmail_thread_content, get_gmail_threads_content_batch,
             list_gmail_labels, list_gmail_filters, search_drive_files, get_drive_file_content,
             get_drive_file_download_url, list_drive_items, get_drive_file_permissions,
             check_drive_file_public_access, get_drive_shareable_link, list_calendars, get_events, query_freebusy,
             search_docs, get_doc_content, list_docs_in_folder, inspect_doc_structure, debug_table_structure,
             get_doc_as_markdown, list_document_comments, list_spreadsheets, get_spreadsheet_info, read_sheet_values,
             list_sheet_tables, list_spreadsheet_comments, list_spaces, get_messages, search_messages,
             download_chat_attachment, get_form, get_form_response, list_form_responses, get_presentation, get_page,
             render_page_to_image, list_presentation_comments, list_task_lists, get_task_list, list_tasks, get_task,
             list_contacts, get_contact, search_contacts, list_contact_groups, get_contact_group, search_custom,
             get_search_engine_info, get_script_project, list_script_deployments, get_script_version,
             get_script_activity, generate_trigger_code]
    examples: {match: [{tool: search_gmail_messages}]}

  # Each of these can be undone, but a thousand of them would bury an inbox.
  - id: label
    class: local
    limit: 200/hour
    remote: true
    match: {tool: modify_gmail_message_labels}
    examples: {match: [{tool: modify_gmail_message_labels}]}

  # The server also takes the list as JSON text, in which an escape could spell either word.
  - id: trash-by-label
    class: irreversible
    match: {tool: modify_gmail_message_labels, args: {add_label_ids: {regex: '.*(trash|spam|\\).*'}}}
    examples:
      match: [{tool: modify_gmail_message_labels, args: {add_label_ids: [TRASH]}}]
      no_match: [{tool: modify_gmail_message_labels, args: {remove_label_ids: [INBOX]}}]

  # What is new is private.
  - id: create
    class: local
    limit: 60/hour
    remote: true
    match: {tool: [create_doc, create_spreadsheet, create_presentation, create_calendar]}
    examples: {match: [{tool: create_doc}]}

  # A folder may be shared.
  - id: create-in-folder
    class: outbound
    match: {tool: [create_doc, create_spreadsheet], args: {folder_id: {not: root}}}
    examples:
      match: [{tool: create_doc, args: {folder_id: 1AbC}}]
      no_match: [{tool: create_doc, args: {title: Notes}}]

  - id: task
    class: local
    limit: 200/hour
    remote: true
    match: {tool: manage_task}
    examples: {match: [{tool: manage_task}]}

  - id: task-delete
    class: irreversible
    match: {tool: manage_task, args: {action: {not_in: [create, update, move]}}}
    examples:
      match: [{tool: manage_task, args: {action: delete}}]
      no_match: [{tool: manage_task, args: {action: create}}]

  - id: send
    class: outbound
    match: {tool: send_gmail_message}
    examples: {match: [{tool: send_gmail_message}]}

  # A line break in the subject could add a header such as Bcc, so an exception for `send` does not cover it.
  - id: send-headers
    class: opaque
    match: {tool: send_gmail_message, args: {subject: {regex: '.*[\r\n].*'}}}
    examples:
      match: [{tool: send_gmail_message, args: {subject: "Hi\nBcc: x@example.org"}}]
      no_match: [{tool: send_gmail_message, args: {subject: Hi}}]

  # Showing such a mail fetches its images from any URL.
  - id: send-html
    class: outbound
    match: {tool: send_gmail_message, args: {body_format: {not: plain}}}
    examples:
      match: [{tool: send_gmail_message, args: {body_format: html}}]
      no_match: [{tool: send_gmail_message, args: {body_format: plain}}]

  # A draft reaches nobody, but this tool also fetches attachments from any URL or file.
  - id: draft
    class: outbound
    match: {tool: draft_gmail_message}
    examples: {match: [{tool: draft_gmail_message}]}

  - id: chat
    class: outbound
    match: {tool: [send_message, create_reaction]}
    examples: {match: [{tool: send_message}]}

  # An event can mail its guests, and a change does not show who they are.
  - id: event
    class: outbound
    match: {tool: [manage_event, manage_out_of_office, manage_focus_time]}
    examples: {match: [{tool: manage_event}]}

  # The call does not show with whom a file is shared.
  - id: edit
    class: outbound
    match:
      tool: [create_drive_folder, create_drive_file, import_to_google_doc, import_to_google_slides,
             import_to_google_sheets, update_drive_file, copy_drive_file, modify_doc_text, find_and_replace_doc,
             insert_doc_elements, insert_doc_image, update_doc_headers_footers, batch_update_doc,
             create_table_with_data, export_doc_to_pdf, update_paragraph_style, manage_document_comment,
             modify_sheet_values, format_sheet_range, manage_conditional_formatting, create_sheet, append_table_rows,
             move_sheet_rows, manage_named_range, manage_spreadsheet_comment, create_form, batch_update_form,
             batch_update_presentation, manage_presentation_comment]
    examples: {match: [{tool: create_drive_folder}]}

  - id: settings
    class: config
    match:
      tool: [start_google_auth, manage_gmail_label, manage_gmail_filter, manage_drive_access,
             set_drive_file_permissions, set_publish_settings, manage_contact, manage_contacts_batch,
             manage_contact_group]
    examples: {match: [{tool: start_google_auth}]}

  # These can delete, or change a whole mailbox at once.
  - id: bulk
    class: irreversible
    match:
      tool: [batch_modify_gmail_message_labels, manage_task_list, manage_doc_tab, manage_sheet_tab,
             resize_sheet_dimensions]
    examples: {match: [{tool: batch_modify_gmail_message_labels}]}

  - id: script
    class: opaque
    match:
      tool: [run_script_function, manage_script_content, manage_script_project, manage_script_trigger,
             manage_script_version, manage_deployment]
    examples: {match: [{tool: run_script_function}]}
