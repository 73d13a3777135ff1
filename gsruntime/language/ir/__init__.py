"""The intermediate representation, or lowered tree, that play and odds share."""
