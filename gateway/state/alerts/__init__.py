"""Telling the operator that something needs them. The gateway, the watchdog and commands all use this path.

`raising` sends an alert to the console, the outbox, the log and the `table`. The `outbox` merges and retries
notifications, and the `notifier` hands each to Apprise.

- No destination depends on another, so a full disk or a broken database silences neither the console nor the
  phone.
- Raising an alert or posting a notification never blocks and never fails.
- A notify URL is a secret, and text that an agent may have chosen stays text.
- Only `table` and `outbox_table` import SQL, so the watchdog can start, and page, without it.
"""
