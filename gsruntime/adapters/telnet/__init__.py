"""The arena: a small MUD, and the model of how to embed."""
