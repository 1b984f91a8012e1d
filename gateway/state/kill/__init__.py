"""The staged kill switch. It works with a full disk, a broken policy and a flood on the agent's port."""
