# yaml-language-server: $schema=../policy.schema.json
#
# Slack, with the upstream's url set to https://slack.com/api. It names the operation in the path, and takes a write
# by GET as readily as by POST. So these actions ignore the HTTP method, and every read is listed by name.
version: 1
actions:
  - id: slack-read
    class: read
    match:
      tool: &slack [chat, slack]
      path:
        [/api.test, /assistant.search.context, /assistant.search.info, /auth.teams.list, /auth.test, /blocks.validate,
         /bookmarks.list, /bots.info, /calls.info, /canvases.getContent, /canvases.sections.lookup, /chat.getPermalink,
         /chat.scheduledMessages.list, /conversations.history, /conversations.info, /conversations.list,
         /conversations.members, /conversations.replies, /dnd.info, /dnd.teamInfo, /emoji.list, /files.info, /files.list,
         /files.remote.info, /files.remote.list, /pins.list, /reactions.get, /reactions.list, /reminders.info,
         /reminders.list, /search.all, /search.files, /search.messages, /slackLists.items.info, /slackLists.items.list,
         /stars.list, /team.info, /team.preferences.list, /team.profile.get, /usergroups.list, /usergroups.users.list,
         /users.conversations, /users.getPresence, /users.identity, /users.info, /users.list, /users.lookupByEmail,
         /users.profile.get]
    examples:
      match: [{tool: slack, method: POST, path: /auth.test}]
      no_match: [{tool: slack, method: GET, path: /conversations.archive}]

  # Nobody else sees these. Opening a direct conversation shows the other side nothing until a message is sent.
  - id: slack-organise
    class: local
    limit: 200/hour
    match: {tool: *slack, path: [/conversations.mark, /conversations.open, /conversations.close, /stars.add, /stars.remove]}
    examples:
      match: [{tool: slack, method: POST, path: /conversations.mark}]

  # `channel` is the one destination, so this is the action to write an exception for.
  - id: slack-send
    class: outbound
    match: {tool: *slack, path: /chat.postMessage}
    examples:
      match: [{tool: slack, method: GET, path: /chat.postMessage, query: {channel: C024, text: hello}}]

  - id: slack-publish
    class: outbound
    match:
      tool: *slack
      path:
        [/assistant.threads.*, /bookmarks.add, /bookmarks.edit, /calls.add, /calls.end, /calls.participants.*,
         /calls.update, /canvases.create, /canvases.edit, /chat.*Stream, /chat.meMessage, /chat.postEphemeral,
         /chat.scheduleMessage, /chat.unfurl, /chat.update, /conversations.canvases.create, /dialog.open,
         /files.completeUploadExternal, /files.getUploadURLExternal, /files.remote.add, /files.remote.share,
         /files.remote.update, /files.sharedPublicURL, /files.upload, /pins.add, /pins.remove, /reactions.add,
         /reactions.remove, /reminders.add, /reminders.complete, /slackLists.create, /slackLists.items.create,
         /slackLists.items.update, /slackLists.update, /views.*]
    examples:
      match: [{tool: slack, method: POST, path: /chat.scheduleMessage}]

  - id: slack-settings
    class: config
    match:
      tool: *slack
      path:
        [/admin.*, /apps.*, /auth.revoke, /canvases.access.*, /conversations.*SharedInvite*, /conversations.archive,
         /conversations.create, /conversations.externalInvitePermissions.set, /conversations.invite*,
         /conversations.join, /conversations.kick, /conversations.leave, /conversations.rename, /conversations.set*,
         /conversations.unarchive, /dnd.end*, /dnd.setSnooze, /files.revokePublicURL, /slackLists.access.*,
         /usergroups.create, /usergroups.disable, /usergroups.enable, /usergroups.update, /usergroups.users.update,
         /users.deletePhoto, /users.profile.set, /users.set*]
    examples:
      match: [{tool: slack, method: POST, path: /conversations.invite}]

  - id: slack-delete
    class: irreversible
    match:
      tool: *slack
      path:
        [/bookmarks.remove, /canvases.delete, /chat.delete*, /files.comments.delete, /files.delete,
         /files.remote.remove, /reminders.delete, /slackLists.items.delete*]
    examples:
      match: [{tool: slack, method: GET, path: /chat.delete}]
