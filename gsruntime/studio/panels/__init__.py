"""The panels on the right of the studio. Each answers one kind of question about a script."""
