"""What the work of odds is charged, in steps and in states.

A step is about as long as one edge in the solver's innermost loop, and a state is the memory of one
short tuple with its weight. Work that is done once for each item of something is a step an item.
"""

# Building a plan walks and copies trees, which is far slower than running them.
REWRITE_STATEMENT = 20  # It is copied to pass the world along.
REDUCE_STATEMENT = 15  # Its expressions are cut down to what is read.
LIVE_BITS_PER_STEP = 500  # There the live set is one long number,
LIVE_STATEMENT, LIVE_VARIABLES_PER_STEP = 4, 8  # but in liveness it is a set, copied each time.
PLACE, PLACE_VARIABLE = 300, 20  # A place is a Python function, which unpacks and packs a state.
COMPILE_STATEMENT = 150  # It goes through templates and CPython's compiler.

NEW_SOLVER = 200  # It makes a closure for each of the plan's functions.
TABLE = 10  # Its lists are made, and it is reduced and filed.
SMALL_TABLE = 5  # One that is not filed.
OUTCOME = 4  # It is unboxed and given a key to sort by.
ODDS_IN_A_SAMPLE = 100  # The arguments are copied, even if the table is known.
PLAY_STEPS_PER_STEP = 4  # Compiled play has no weights to carry.
PLACE_STEPS_PER_EDGE = 8  # An edge covers this much of its place's own compiled code.
NEW_CONTAINER = 6  # An edge that makes a list, map or record also hashes it, in Python.
FAILURE = 40  # An exception is raised, and its place in the source found.
FAILURE_WITH_SEARCH = 2_000  # Its hint looks for a similar name.
FAILED_OPERATION = 10  # In dice notation, an exception has no place to find.
WORLD_ACCESS = 2  # A key is folded and looked for, or the overlay is rebuilt.
HOST_CALL = 50  # The host is called, and its answer converted.
PROMPT = 4  # A policy is consulted.
REPLAY, REPLAYED_ROLL = 20, 4  # Enumeration calls the builtin afresh, and ends it by an exception.
NEW_NODE = 4  # A state in a loop's graph is numbered, and keeps its edges.
SEND = 6  # A node's weight is taken out and divided.
SMALL_COMPONENT_NODE = 10  # A remembered inverse is looked up and applied.
FRACTION = 6  # A product and a sum of fractions each take a gcd.
PRODUCTS_PER_STEP = 3  # Inside a comprehension, a product needs no look-up in a dict.
CHEAP_ITEMS_PER_STEP = 4  # Nor does copying a tuple, rescaling, or one long multiplication.
SCALINGS_PER_STEP = 2  # Weights that move by node number hash no state.

# Steps cannot see hashes that were chosen to collide, so processor time is charged when it is
# more: at about half the usual speed, and never so that a budget lasts under two seconds.
SLOWEST_STEPS_PER_SECOND, SHORTEST_BUDGET_SECONDS = 750_000, 2
STEPS_BETWEEN_CHECKS, CHECKS_BETWEEN_REPORTS = 5_000, 20  # Reading that clock is a system call.
EDGES_PER_BATCH = 2_000  # The solver pays ahead for this many at once.
ROWS_PER_BATCH = 500  # The network pays ahead for merging this many at once.
EDGES_PER_LOOK_AT_MEMORY, NODES_PER_LOOK_AT_MEMORY = 500, 256  # Measuring a state is slow.

NETWORK_NODE = 8  # It is made, filed under its inputs, and later scheduled.
TRACED_STATEMENT, TRACED_OPERATION = 6, 8  # Tracing walks the tree, where the solver compiles it.
NETWORK_APPLY = 10  # Its inputs are sorted out, even if no node comes of it.
LIFTED_VALUE = 2  # An operation of GS unboxes each value, and boxes the result.
FACE = 3  # Each face of each die or card is looked at, to find those that are alike.
NETWORK_CALL = 2  # A node's function is called once for each different input.
TABULATED_PER_STEP = 1  # So is a function of one node, for each of its values.
CELLS_PER_STEP, CELLS_PER_STATE = 10, 12  # A column is filled by C, and a cell is one pointer.
CELLS_PER_NODE, CELLS_PER_ENTRY = 20, 3  # A node has a closure and a key; an entry is in a dict.
LARGEST_SUPPORT, MOST_COMBINATIONS = 2_000, 400  # Past these, values are not listed ahead.
MOST_FACES_TO_COUNT = 24  # With more, counting each face is dearer than comparing each item.
LONGEST_TRACE, LONGEST_TRACED_LIST, MOST_UNCERTAIN_TURNS = (
    1_200_000,
    1_000,
    200,
)  # Past these, states merge better.
LARGEST_HAND = 13  # A loop that deals up to a total has seldom this many turns.
LONGEST_DECK = 64  # A loop that does not count seldom has a last turn later than this.
FEW_UNCERTAIN_TURNS = 40  # A loop with no last turn is cut here first: 2 ** -40 is under 1e-12.
FIRST_ALLOWANCE = 120_000  # The steps of a solver's first turn.

HEALTH_MARK, HEALTH_NODE = 2, 40  # A node's values are searched for health, and it has fractions.
HEALTH_EDGE = 2  # It is followed with a position for each health.
MOST_HEALTH = 2_000  # An axis of values has a square matrix for each kind of damage.
# With more nodes than these, health is not what makes the states many.
FIRST_HEALTH_NODES, NODES_PER_HEALTH, MOST_HEALTH_NODES = 3_000, 20, 100_000
LONGEST_RUN_OF_MISSES = 100  # New nodes for this many edges, with no hit, mean that turns count.
MOST_TURNS_OF_ARRAYS = 3_000  # A loop that still has weight then may never end.
UNLIKELY_NODES = 100  # Listing more than these to bound a mean is dearer than following the tail.
MOST_AXES = 30  # NumPy has room for 32.
ARRAY_OPERATION, FLOATS_PER_STEP, PRODUCTS_PER_FLOAT = 20, 300, 16  # NumPy's calls and loops.
FLOATS_PER_STATE = 16  # Each takes 8 bytes, and NumPy often holds a copy while it works.

FEW_LEVELS = 8  # A call that repeats itself is given this many more at a time.
MOST_SPLIT_FIELDS = 16  # Each is a slot in every state, and a wide record is mostly constant.
WIDE_SUM = 12  # With fewer values on either side, adding pair by pair is as quick as packing them.
SMALL_COMPONENT = 8  # Larger ones seldom come again, so their inverses are not worth keeping.
FIRST_LOOK = 20_000  # A loop with more states is tried for a likely few, before all are listed.
FIRST_LOOK_BARE = 100_000  # Without its accumulators it is probably finite, so it gets longer.

EXACT_GRAPH = 150  # A loop with more states is solved in floats, where they are allowed.
MANY_STATES, LONG_WEIGHT = 300, 2_000  # Below both, pruning gains too little to give up exactness.
REPEATS_OF_STEPPING = 2_000  # With more states met again, keeping their edges pays.
GRAPH_GROWTH = 4  # Each time that a graph is this much larger, it is solved to see if it will do.
MANY_TURNS = 12  # With fewer left, a counted loop's states do not come again enough to keep.
FLOAT_SOLVE, FLOAT_GROWTH, FLOAT_SWEEP = 2_000, 150, 12  # NumPy's calls cost this, on any size.
FLOAT_EDGES_PER_STEP, FLOAT_PRODUCTS_PER_STEP = 3, 1_000  # To make a matrix, and to eliminate.
FLOAT_EDGES_PER_STATE = 5  # An edge is in several arrays at once.
SMALL_FLOAT_COMPONENT = 40  # Components this small, taken in order, fill in little.
PLAIN_SWEEPS = 250  # A game that lasts longer is left to GMRES.
ITERATIONS_EXPECTED = 150  # Elimination that costs more than these waits until they have failed.
SHORTEST_RUNAWAY, WALKS_TRIED, MOST_PHASES = 50, 8, 400  # Most walks are short, or come back.

ITEMS_PER_STATE = 24  # A list's item is one pointer.
ITEMS_PER_WRITE = 4  # An entry of an overlay is two tuples and a slot in a set.
ASCII_PER_ITEM, CHARACTERS_PER_ITEM = 16, 4  # Other text takes up to four bytes a character.
ITEMS_SHOWN_PER_STATE = 5  # An outcome becomes a value, a text and a key, with nothing shared.
BITS_PER_STEP = 1_500  # Adding weights of this length takes as long as the rest of an edge.


def of_weights(total: int) -> int:
    """How many times the cost of small ones the weights over this total have."""
    return 1 + total.bit_length() // BITS_PER_STEP


def of_product(bits: int, other_bits: int) -> int:
    """The further steps of a product, quotient or gcd, which CPython does digit by digit."""
    return bits * other_bits // 1_500_000


def of_sweep(states: int, edges: int) -> int:
    """A sparse product in C, and a few passes over the vector."""
    return FLOAT_SWEEP + states // 100 + edges // 300


def of_iteration(states: int, edges: int) -> int:
    """A product and a triangular solve, made orthogonal to all the vectors before it."""
    return FLOAT_GROWTH + states // 20 + edges // 100


def of_deal(left: int, top: int) -> int:
    """A binomial and a power for each face and number of copies."""
    return top * left * (1 + left * top.bit_length() // 200)
