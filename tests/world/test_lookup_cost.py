"""Finding a character costs SQLite the same however many there are."""

from gsruntime import World


def instructions_to_add_one(world):
    counted = []
    world._database._connection.set_progress_handler(lambda: counted.append(1), 1)
    world.add_character("New")
    return len(counted)


def test_adding_a_character_does_not_walk_through_the_others(tmp_path):
    costs = []
    for size in (10, 500):
        with World(tmp_path / f"{size}.db") as world, world.transaction():
            for at in range(size):
                world.add_character(f"P{at}")
            costs.append(instructions_to_add_one(world))
    assert 0 < costs[1] < 2 * costs[0]
