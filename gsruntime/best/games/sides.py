"""The two players. Playing by a policy needs them, and must not import NumPy."""

# A side's number is the sign of the result that it wants.
MAX, MIN = 1, -1
SIDES = MAX, MIN
