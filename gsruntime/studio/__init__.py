"""`gsr studio`: edit, play and balance a game in the browser. It needs the `studio` extra."""
