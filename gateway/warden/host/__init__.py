"""What a stage does on the agent's host. The warden runs all of this; the gateway runs none of it."""
