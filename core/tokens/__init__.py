"""Personal tokens, by which a program acts as one person."""
