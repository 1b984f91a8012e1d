"""Everything that the bridge says in Telegram. It speaks only to listed operators, and never for the agent.

No notice quotes a message or the agent's output, since that would be a way out that the policy does not see.
"""

# Why a message waits.
WAITS = "This message is waiting, and you need not send it again."
GATEWAY_AWAY = "The gateway does not answer, or cannot record it."
TOKEN_REFUSED = "The gateway refuses the bridge's channel token."
BUSY = "It is on record, but the agent is busy with an earlier one. To halt the agent now, send /stop."
STOPPED = "An agent is stopped. Resume on the page, or with `anchorgate resume`."
CANNOT_SAVE = "The bridge cannot write to its disk."
NO_INPUT_BOX = "The agent shows no input box in tmux. It may be starting, or asking a question."
HAS_DRAFT = "Someone has left text in the agent's input box in tmux."


def no_session(session: str) -> str:
    return f"The tmux session `{session}` is not there, or does not answer."


def no_pane(program: str) -> str:
    return f"No tmux pane has `{program}` as its own process. In a shell, start it with `exec`."


def several_panes(program: str) -> str:
    return f"Several panes of the tmux session run `{program}`."


# What became of a message.
FAILED = "The turn for this message did not finish, and is not repeated. The agent may have done part of it."
NEVER_STARTED = "This message did not reach the agent. Send it again when that is mended."
STRANGERS_FAILED = "The turn for someone else's message failed, and is not repeated."
BRIDGE_ENDED = "The bridge ended during the turn."
CUT_SHORT = "A stop cut the turn short."
TIMED_OUT = "The turn passed its time limit, and was ended."
NOT_SUBMITTED = "The bridge pasted the message into tmux, but did not see the agent take it."
HELD = "The gateway is holding this message. You can release it on the page."
NOT_RECORDED = "The gateway refused this message, so the agent does not get it."
ONLY_TEXT = "Only text and captions reach the agent."
NO_EDITS = "Edits do not reach the agent. Send the change as a new message."


def exited(status: int) -> str:
    return f"The command ended with status {status}."


def cannot_start(error: object) -> str:
    return f"The command cannot be started: {error}."


# The answers to /stop.
ALL_HALTED = "The halt is in force. The gateway refuses every agent's calls."
PROCESSES_ENDED = "A sandbox or a warden has confirmed the end of its agent's processes."
OTHERS_UNKNOWN = "Other processes may still run."
PROCESSES_UNKNOWN = "No sandbox or warden has confirmed that the agent's processes have ended."
IN_DOUBT = "Not every step is verified, so look at the page."
HOW_TO_RESUME = "No message resumes. Use the page, or `anchorgate resume`."
NOT_CONFIRMED = "The halt is NOT confirmed."
STILL_TRYING = "The bridge keeps trying, and delivers nothing meanwhile. Stop the agent by hand if you can."
STOP_UNANSWERED = "The gateway does not answer."
STOP_REFUSED = "The gateway refuses the bridge's stop token."
NO_STOP_TOKEN = "NOT halted, because the bridge has no stop token. Use the page, or `anchorgate kill`."


def halted(agent: str) -> str:
    return f"The halt is in force. The gateway refuses the calls of {agent}."


def cancelled(count: int) -> str:
    return f"Waiting messages that the agent will not get: {count}."


def late(minutes: int) -> str:
    return f"This /stop reached the bridge {minutes} minutes late."


# What concerns every operator.
FLOOD = "Too many messages from other people are waiting, so the bridge is dropping new ones."
CONFLICT = "Another program or a webhook is taking this bot's messages, so /stop may not reach the bridge."
