"""`gateway.yaml`. `state/live_settings.py` says which settings a running gateway can change."""

from gateway.state.settings.database_url import database_addresses
from gateway.state.settings.load import (
    credential_files,
    load_settings,
    load_upstream,
    own_key_files,
    protected,
    settings_in,
)
from gateway.state.settings.schema import (
    ApprovalTerms,
    Channel,
    CompactionTerms,
    Limits,
    Listen,
    PutOffTerms,
    Settings,
    ShutdownTerms,
    archiving_age,
    replica_name,
)
from gateway.state.settings.upstream import McpServer, OAuth, Upstream
from gateway.state.settings.values import Period, Url

__all__ = [
    "ApprovalTerms",
    "Channel",
    "CompactionTerms",
    "Limits",
    "Listen",
    "McpServer",
    "OAuth",
    "Period",
    "PutOffTerms",
    "Settings",
    "ShutdownTerms",
    "Upstream",
    "Url",
    "archiving_age",
    "credential_files",
    "database_addresses",
    "load_settings",
    "load_upstream",
    "own_key_files",
    "protected",
    "replica_name",
    "settings_in",
]
