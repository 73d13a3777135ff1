"""GS values and what can be done with them, and the errors and limits that every package uses."""
