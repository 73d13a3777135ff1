"""GS values and what can be done with them, the same in play and in odds."""
