"""The prices that the solvers share, in steps of work and in states of memory.

A step takes about as long as one edge in the state solver's innermost loop. A state is the memory
of one short tuple with its weight. Work that is done once for each item costs a step for each item.
A name such as `X_PER_STEP` says how many of a cheaper thing make up one step.
"""

# Building a plan walks and copies trees, which is far slower than running them.
REWRITE_STATEMENT = 20  # Copying a statement.
REDUCE_STATEMENT = 15  # Cutting a statement down to what is read.
HEALTH_MARK = 2  # Noting that a value may be a health.
LIVE_BITS_PER_STEP = 500  # A set of live variables that is kept as one long number.
LIVE_STATEMENT, LIVE_VARIABLES_PER_STEP = 4, 8  # Copying a Python set of them.
PLACE, PLACE_VARIABLE = 300, 20  # Compiling a place, and each variable in its state.

# Tables and dice.
NEW_SOLVER = 200  # Making a closure for each of a plan's functions.
TABLE, SMALL_TABLE = 10, 5  # Making a table that is remembered, and one that is not.
OUTCOME = 4  # Unboxing an outcome and giving it a key to sort by.
FAILED_OPERATION = 10  # An exception in dice notation.
REPLAY, REPLAYED_ROLL = 20, 4  # Calling a builtin again to enumerate its rolls.

# Moving weights.
NEW_NODE = 4  # Numbering a state in a loop's graph, and keeping its edges.
SEND = 6  # Taking out a node's weight and dividing it.
FRACTION = 6  # A product and a sum of fractions, which each take a gcd.
PRODUCTS_PER_STEP = 3  # Products inside a comprehension.
CHEAP_ITEMS_PER_STEP = 4  # Items that are only copied or rescaled.
SCALINGS_PER_STEP = 2  # Weights that move by node number, so that no state is hashed.
BITS_PER_STEP = 1_500  # Adding weights of this length doubles the cost of an edge.
FLOAT_GROWTH, FLOAT_SWEEP = 150, 12  # Rebuilding a matrix, and one product with it.
FLOAT_PRODUCTS_PER_STEP = 1_000  # Products in an elimination by SciPy.
PLAY_STEPS_PER_STEP = 4  # Steps of compiled play, which has no weights to carry.

# Building and solving a network.
NETWORK_NODE = 8  # Making a node, filing it under its inputs, and scheduling it.
TRACED_STATEMENT, TRACED_OPERATION = 6, 8  # Tracing walks the tree, and does not compile it.
NETWORK_APPLY = 10  # Sorting out an operation's inputs, even if no node comes of it.
LIFTED_VALUE = 2  # Unboxing a value for an operation of GS, and boxing the result.
FACE = 3  # Looking at one face of a die or card, to find those that are alike.
NETWORK_CALL, TABULATED_PER_STEP = 2, 1  # Calling a node's function for one input.
CELLS_PER_STEP = 10  # Cells of a column, which C fills.
ROWS_PER_BATCH = 500  # The network pays ahead for merging this many rows at once.

# Memory, as a share of one state.
ITEMS_PER_STATE = 24  # An item of a List is one pointer.
ITEMS_PER_WRITE = 4  # An entry of an overlay is two tuples and a slot in a set.
ITEMS_SHOWN_PER_STATE = 5  # An outcome becomes a value, a text and a key.
FLOATS_PER_STATE = 16  # A float takes 8 bytes, and NumPy often holds a copy.
CELLS_PER_STATE, CELLS_PER_NODE, CELLS_PER_ENTRY = 12, 20, 3  # A cell is one pointer.

# The sizes at which one method gives way to another.
FIRST_ALLOWANCE = 120_000  # The steps of a solver's first turn.
FIRST_LOOK = 20_000  # States listed before a loop is searched for its likely states alone.
FIRST_LOOK_BARE = 100_000  # The same for a loop without its accumulators, which is likely finite.
MANY_STATES = 300  # With fewer states, rounding gains too little to give up exactness.
MOST_SPLIT_FIELDS = 16  # A wider record is not split, as each field is a slot in every state.
LARGEST_SUPPORT, MOST_COMBINATIONS = 2_000, 400  # Past these, values are not listed ahead.
MOST_FACES_TO_COUNT = 24  # With more faces, comparing the items is quicker than counting.
LONGEST_TRACE = 1_200_000  # Past any of these three, the state solver does better than the network.
LONGEST_TRACED_LIST, MOST_UNCERTAIN_TURNS = 1_000, 200
LARGEST_HAND = 13  # A loop that deals up to a total seldom has this many turns.
LONGEST_DECK = 64  # A loop that does not count seldom has a last turn later than this.
FEW_UNCERTAIN_TURNS = 40  # An endless loop is first cut here, as 2 ** -40 is under 1e-12.


def of_weights(total: int) -> int:
    """How many times more an operation costs on weights over this total than on small ones."""
    return 1 + total.bit_length() // BITS_PER_STEP


def of_product(bits: int, other_bits: int) -> int:
    """The further steps of a product, quotient or gcd of long numbers."""
    return bits * other_bits // 1_500_000


def of_sweep(states: int, edges: int) -> int:
    """The steps of one sparse product in C, and a few passes over the vector."""
    return FLOAT_SWEEP + states // 100 + edges // 300


def of_iteration(states: int, edges: int) -> int:
    """The steps of one iteration of GMRES."""
    return FLOAT_GROWTH + states // 20 + edges // 100


def of_deal(left: int, top: int) -> int:
    """The steps of dealing dice: a binomial and a power for each face and number of copies."""
    return top * left * (1 + left * top.bit_length() // 200)
