import random
from pathlib import Path

import pytest

from gsruntime import InputError, Limits, edit_table
from gsruntime.values.tables.cells import text_of
from gsruntime.values.tables.files import read_cells
from gsruntime.values.tables.numbers import read_number, write_number


def edited(folder, name, text, changes):
    (folder / name).write_bytes(text.encode())
    edit_table(folder / name, changes)
    assert [each.name for each in folder.iterdir()] == [name]
    return (folder / name).read_bytes().decode()


@pytest.mark.parametrize(
    ("before", "changes", "after"),
    [
        ('Name,HP,Note\r\n"a, b",1,"x"\r\nc,2,', {(2, 1): 10, (3, 1): 7}, 'Name,HP,Note\r\n"a, b",10,"x"\r\nc,7,'),
        ('\ufeffName;HP\n\nZoë;"1"\n', {(3, 1): 2}, '\ufeffName;HP\n\nZoë;"2"\n'),
        ("sep=|\rName|HP\ra|  1  \r", {(3, 1): 22}, "sep=|\rName|HP\ra|  22  \r"),
        ('Name,Note,HP\na,"x\n""y"",",1\nb,,2\n', {(2, 2): 5, (4, 2): 6}, 'Name,Note,HP\na,"x\n""y"",",5\nb,,6\n'),
        ("Name,A,B\na,5%,5 %\n", {(2, 1): 7, (2, 2): 0.075}, "Name,A,B\na,7%,7.5 %\n"),
        ("Name;A;B\na;1,50;2\n", {(2, 1): 2.0, (2, 2): 2.5}, "Name;A;B\na;2,00;2,5\n"),
        ('Name,A\na,2\nb,"1,5"\n', {(2, 1): 1.125}, 'Name,A\na,"1,1250"\nb,"1,5"\n'),
        ("Name\tA\tB\na\t+1\t1 200\n", {(2, 1): 3, (2, 2): 15000}, "Name\tA\tB\na\t+3\t15 000\n"),
        ("Name,A,B\na\nb,,5%\n", {(2, 2): 3, (3, 1): 1}, "Name,A,B\na,,3%\nb,1,5%\n"),
        ("Name,A\na,b\n", {(2, 0): "=1+1", (2, 1): 'x,"y"'}, 'Name,A\n"\t=1+1","x,""y"""\n'),
    ],
)  # fmt: skip
def test_only_the_changed_cells_differ(tmp_path, before, changes, after):
    assert edited(tmp_path, "t.csv", before, changes) == after


@pytest.mark.parametrize(
    ("before", "changes", "after"),
    [
        ('[ {"n": "a", "hp":1.50},\n {"hp" : 2} ]', {(2, 1): 3}, '[ {"n": "a", "hp":1.50},\n {"hp" : 3} ]'),
        ('{"a": 1, "b": 2}', {(2, 1): 2.5, (1, 0): "é"}, '{"é": 1, "b": 2.5}'),
        ('{"a": {"x": [1]}, "b": {"y": 2}, "c": {}}', {(1, 2): 5, (3, 2): 6}, '{"a": {"x": [1], "y": 5}, "b": {"y": 2}, "c": {"y": 6}}'),
    ],
)  # fmt: skip
def test_json_keeps_its_layout(tmp_path, before, changes, after):
    assert edited(tmp_path, "t.json", before, changes) == after


def test_a_written_number_reads_back_in_every_style():
    rolls = random.Random(1)
    styles = ["5", "5%", "+2", "1.50", "1,5", "1,000,000", "1.000.000", "1 000,5", "1,234.50", "0.125", "1e3", "−2"]  # fmt: skip
    for _ in range(3000):
        number = rolls.randint(-(10**7), 10**7) // 10 ** rolls.randint(0, 7)
        number = rolls.choice([number, number / 10 ** rolls.randint(0, 5)])
        delimiter, examples = rolls.choice(",;\t"), rolls.sample(styles, rolls.randint(0, 2))
        text = write_number(number, examples, delimiter)
        assert read_number(text, type(number), delimiter) == number, (text, examples)


@pytest.mark.parametrize(
    ("changes", "target", "message"),
    [
        ({(9, 0): 1}, "t.csv", "no cell at row 9"),
        ({(2, 1): float("nan")}, "t.csv", "finite number"),
        ({(2, 0): "", (2, 1): ""}, "t.csv", "would read differently"),
        ({}, "duel.gs", "end its name in .csv"),
        ({}, "no/t.csv", "no folder"),
    ],
)
def test_a_refused_edit_changes_nothing(tmp_path, changes, target, message):
    (table := tmp_path / "t.csv").write_text("Name,HP\na,1\n")
    with pytest.raises(InputError, match=message):
        edit_table(table, changes, save_as=tmp_path / target)
    assert (list(tmp_path.iterdir()), table.read_text()) == ([table], "Name,HP\na,1\n")


def test_a_link_and_the_permissions_are_kept(tmp_path):
    (table := tmp_path / "t.csv").write_text("Name,HP\na,1\n")
    table.chmod(0o640)
    (link := tmp_path / "link.csv").symlink_to(table)
    edit_table(link, {(2, 1): 2})
    assert link.is_symlink()
    assert (table.read_text(), table.stat().st_mode & 0o777) == ("Name,HP\na,2\n", 0o640)


@pytest.mark.parametrize("name", ["game.xlsx", "game.ods"])
def test_a_workbook_is_saved_as_csv(tmp_path, name):
    def texts(path, sheet=None):
        rows = read_cells(path.read_bytes(), path.name, sheet, Limits()).rows
        return {row.number: [*map(text_of, row.cells)] for row in rows}

    book = Path(__file__).parent / "workbooks" / name
    with pytest.raises(InputError, match=r"Write to game\.csv"):
        edit_table(book, {}, save_as=tmp_path / name)
    wanted = texts(book, "Units")
    wanted[max(wanted)][1] = "77"
    edit_table(book, {(max(wanted), 1): 77}, sheet="Units", save_as=tmp_path / "game.csv")
    assert [*texts(tmp_path / "game.csv").values()] == [*wanted.values()]
