"""Studies of a whole roster: matchups, stat weights, before and after, and tuning."""
