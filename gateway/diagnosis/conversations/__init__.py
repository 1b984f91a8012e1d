"""Following the conversations that pass the model door, so that each text is on record once."""
