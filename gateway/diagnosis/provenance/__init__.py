"""Who really said what. Nothing here can reach a verdict."""
