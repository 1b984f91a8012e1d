"""The watchdog of replicas. It needs their database and nothing else of theirs."""
