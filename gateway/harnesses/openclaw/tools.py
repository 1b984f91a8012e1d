"""OpenClaw's tools, by the names that a policy knows."""

WRAPPER = "tool_call"  # Tool Search calls most tools through this one. Only the call inside it is reported.
SCRIPT = "code_mode_script"
# Elsewhere `terminal` is a shell, and the operator answers `ask_user`. Here anyone in the chat may.
_RENAMED = {"terminal": "shared_terminal", "ask_user": "ask_in_chat"}

# Those that it offers by default.
TOOLS = (
    *(
        "exec",
        "process",
        "shared_terminal",
        "read",
        "ls",
        "write",
        "edit",
        "apply_patch",
        "view_image",
        "pdf",
    ),
    *("web_fetch", "web_search", "browser", "portal", "tool_search", "tool_describe", SCRIPT, "wait"),
    *("message", "conversations_list", "conversations_send", "conversations_turn", "ask_in_chat"),
    *("memory_get", "memory_search", "intent", "automations", "heartbeat_respond", "transcripts"),
    *("sessions", "sessions_list", "sessions_history", "sessions_search", "sessions_send", "sessions_spawn"),
    *("sessions_yield", "session_status", "subagents", "agents_list", "agents_wait"),
    *("create_goal", "get_goal", "update_goal", "progress_card", "dashboard", "theme", "talk_voice"),
    *("gateway", "openclaw", "plugins", "secrets", "skill_workshop"),
    *("nodes", "node_inference", "canvas", "mobile_ui", "dir_list", "dir_fetch", "file_fetch", "file_write"),
    *("image_generate", "music_generate", "video_generate", "tts"),
)


def hook_name(name: str) -> str:
    """OpenClaw's own name for a tool, in the form that the hook door takes."""
    if "__" in name:  # `server__tool`
        return f"mcp__{name.lower()}"
    return _RENAMED.get(name, name)
