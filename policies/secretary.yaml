# yaml-language-server: $schema=policy.schema.json
#
# For an agent that works as someone's secretary. Use it with `include: [secretary]`.
#
#   runs at once      reading; drafts and labels; moving mail to the trash, at a limited rate
#   needs approval    sending, paying, ordering, changing settings or standing instructions, deleting for good
#   does not run      whatever is not listed, unless your policy says `unmatched: approve`
#
# An action finds its upstream by name, so use these names in gateway.yaml, or bind a pack (docs/services.md):
#
#   mail, gmail                 secretary/mail.yaml, apis/gmail.yaml
#   chat, slack, telegram       secretary/chat.yaml, apis/slack.yaml, apis/telegram.yaml
#   webhook, webhooks           secretary/chat.yaml
#   calendar, contacts          secretary/calendar.yaml, apis/google-calendar.yaml
#   payments, stripe            secretary/money.yaml, apis/stripe.yaml
#   shop, orders                secretary/money.yaml
#
# secretary/tools.yaml has the tools that run inside the agent's own process. The files in common/ have
# the harnesses' built-in tools and shell commands, and are shared with `coding`. Set `workspace` to the
# folders where the agent keeps its notes: a change anywhere else needs approval.
#
# No exception is shipped, because only you know your address. Each way of sending has an id of its
# own, so that an exception written for one shape of request never opens another.
version: 1
include:
  - secretary/mail.yaml
  - secretary/chat.yaml
  - secretary/calendar.yaml
  - secretary/money.yaml
  - secretary/tools.yaml
  - secretary/instructions.yaml
  - apis/gmail.yaml
  - apis/google-calendar.yaml
  - apis/slack.yaml
  - apis/telegram.yaml
  - apis/stripe.yaml
  - common/tools.yaml
  - common/files.yaml
  - common/commands.yaml
  - common/hermes.yaml
  - common/openclaw.yaml

# Claude Code runs its channel plugins itself, under these names.
packs:
  plugin_telegram_telegram: telegram
  plugin_discord_discord: discord
