# yaml-language-server: $schema=../policy.schema.json
#
# A Telegram bot, with the upstream's url set to https://api.telegram.org/bot${TELEGRAM_TOKEN}. It names the operation
# in the path, in any case and by any HTTP method. So every read is listed by name.
version: 1
actions:
  - id: telegram-read
    class: read
    match:
      tool: &telegram [chat, telegram]
      path:
        [/getBusinessConnection, /getChat, /getChatAdministrators, /getChatMember, /getChatMemberCount,
         /getChatMenuButton, /getCustomEmojiStickers, /getFile, /getForumTopicIconStickers, /getMe, /getMyCommands,
         /getMyDefaultAdministratorRights, /getMyDescription, /getMyName, /getMyShortDescription, /getMyStarBalance,
         /getStarTransactions, /getStickerSet, /getUserChatBoosts, /getUserProfilePhotos, /getWebhookInfo]
    examples:
      match: [{tool: telegram, method: GET, path: /getMe}]
      no_match: [{tool: telegram, method: GET, path: /getManagedBotToken}]

  # Polling cuts off any other listener, and its `offset` deletes messages. So an agent could take the operator's /stop
  # from a bridge. If no bridge has the bot, write `overrides: [{id: telegram-poll, class: local}]`.
  - id: telegram-poll
    class: irreversible
    match: {tool: *telegram, path: /getUpdates}
    examples:
      match: [{tool: telegram, method: GET, path: /getUpdates, query: {offset: 12}}]

  # `chat_id` is the one destination, so this is the action to write an exception for.
  - id: telegram-send
    class: outbound
    match: {tool: *telegram, path: /sendMessage}
    examples:
      match:
        - {tool: telegram, method: POST, path: /sendMessage, args: {chat_id: 4711, text: hello}}
        - {tool: telegram, method: GET, path: /SENDMESSAGE}

  # Whoever is in the chat sees these, down to "typing" and a reaction.
  - id: telegram-publish
    class: outbound
    match:
      tool: *telegram
      path:
        [/answer*Query, /copyMessage*, /editMessage*, /forwardMessage*, /pinChatMessage, /sendAnimation, /sendAudio,
         /sendChatAction, /sendChecklist, /sendContact, /sendDice, /sendDocument, /sendGame, /sendLivePhoto,
         /sendLocation, /sendMediaGroup, /sendMessageDraft, /sendPhoto, /sendPoll, /sendSticker, /sendVenue,
         /sendVideo, /sendVideoNote, /sendVoice, /setMessageReaction, /stopMessageLiveLocation, /stopPoll, /unpin*]
    examples:
      match: [{tool: telegram, method: POST, path: /sendDocument}]

  - id: telegram-pay
    class: billing
    match:
      tool: *telegram
      path:
        [/answerPreCheckoutQuery, /convertGiftToStars, /createInvoiceLink, /editUserStarSubscription,
         /giftPremiumSubscription, /refundStarPayment, /sendGift, /sendInvoice, /sendPaidMedia,
         /transferBusinessAccountStars, /transferGift, /upgradeGift]
    examples:
      match: [{tool: telegram, method: POST, path: /sendGift}]

  # A webhook hands every later message to whoever owns its URL.
  - id: telegram-settings
    class: config
    match:
      tool: *telegram
      path:
        [/*ChatInviteLink, /*ChatJoinRequest, /*ForumTopic, /*ManagedBot*, /banChat*, /close, /deleteChat*,
         /deleteMyCommands, /deleteWebhook, /leaveChat, /logOut, /promoteChatMember, /restrictChatMember, /setChat*,
         /setMy*, /setWebhook, /unbanChat*]
    examples:
      match: [{tool: telegram, method: GET, path: /setWebhook}]

  - id: telegram-delete
    class: irreversible
    match: {tool: *telegram, path: [/deleteMessage*, /deleteBusinessMessages, /deleteForumTopic]}
    examples:
      match: [{tool: telegram, method: POST, path: /deleteMessages}]
