"""The lowered tree that play and odds share, with its walks and analyses."""
