"""The two players. They have their own file so that playing a policy does not import NumPy."""

# A side's number is the sign of the result that it wants.
MAX, MIN = 1, -1
SIDES = MAX, MIN
