"""Tables as people save them. The two workbooks were saved by LibreOffice."""

import io
import json
import random
import re
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from gsruntime.values.errors import Fault
from gsruntime.values.kinds import Container, List, Map, Record
from gsruntime.values.limits import Limits
from gsruntime.values.tables.cells import Cells
from gsruntime.values.tables.files import read_cells
from gsruntime.values.tables.rows import table_value
from gsruntime.values.types import Layout, Type

WORKBOOKS = Path(__file__).with_name("workbooks")
UNIT = Layout("Unit", "test", ["maxHp", "crit", "rate", "tags"])
UNIT.types = {
    "maxHp": Type(int),
    "crit": Type(int),
    "rate": Type(float),
    "tags": Type(List, Type(str)),
}
UNIT.defaults = {"crit": lambda: 5, "tags": lambda: List([], 0)}
UNITS = Type(Map, Type(Record, None, UNIT))
HEAD = "Name,Max HP,Crit %,Rate,Tags\n"
CLEAN = HEAD + 'Knight,30,7,0.15,"armoured, slow"\nRogue,18,100,1.125,\nMage,16,,0.3,\n'
EXPECTED = {
    "Knight": [30, 7, 0.15, ["armoured", "slow"]],
    "Rogue": [18, 100, 1.125, []],
    "Mage": [16, 5, 0.3, []],
}
SHEET = {"xlsx": "xl/worksheets/sheet2.xml", "ods": "content.xml"}


def plain(value):
    if type(value) is Map:
        return {key: plain(item) for key, item in value.items.items()}
    return [plain(item) for item in value.items] if isinstance(value, Container) else value


def load(data, name="units.csv", sheet=None, target=UNITS, **limits):
    data = data.encode() if isinstance(data, str) else data
    cells = read_cells(data, name, sheet, Limits(**limits))
    stored = Cells.from_data(json.loads(json.dumps(cells.to_data())))
    assert stored == cells and hash(stored) == hash(cells)
    return plain(table_value(stored, target, Limits(**limits)))


def refusal(*arguments, **named):
    with pytest.raises(Fault) as caught:
        load(*arguments, **named)
    return f"{caught.value.message} {caught.value.hint}"


def edited(ending, old, new, part=None, book=None):
    book = io.BytesIO(book) if book else WORKBOOKS / f"game.{ending}"
    made = io.BytesIO()
    with ZipFile(book) as source, ZipFile(made, "w", ZIP_DEFLATED) as copy:
        for path in source.namelist():
            data = source.read(path)
            if path == (part or SHEET[ending]):
                data, count = re.subn(old.encode(), new.encode(), data, count=1)
                assert count
            copy.writestr(path, data)
    return made.getvalue(), f"game.{ending}", "Units"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN + "Total:,64,,,\n",
        f"```csv\n{CLEAN}```\n",
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Units; a list\n\n,,,,\n" + CLEAN + ",,,,\n",
        "".join(f",{line},\n" for line in CLEAN.splitlines()),
        CLEAN.replace(",", " , "),
        "Units, v2\nNAME;max_hp;CRIT;Rate;Tags;Notes\nKnight;30,0;7 %;15%;armoured, slow;a,b,c,d,e,f\nRogue;18;100;1,125;;\nMage;16;;0,3;;",
        "sep=;\nName;MaxHP;Crit;Rate;Tags\nKnight;30.0;7;0.15;armoured,slow\nRogue;18;100;112,5%\nMage;16;;,3",
        CLEAN.replace(",", "\t").replace("\t slow", ", slow"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text):
    assert load(text) == EXPECTED


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("TRUE", 1),
        ("yes", 1),
        ("x", 1),
        ("No", 0),
        ("−3", -3),
        ("1,000,000", 10**6),
        ("1 000", 1000),
        ("1.000,00", 1000),
        ("1E+03", 1000),
        ("9223372036854775807", 2**63 - 1),
    ],
)
def test_spellings_of_an_integer(cell, number):
    assert load(HEAD + f'Imp,"{cell}",1,1,')["Imp"][0] == number


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            HEAD + '\nElf,1,1,1,"a\nb"\nImp,1O,1,1,',
            'units.csv:5, column Max HP: "1O" is not a whole number',
        ),
        (CLEAN + "Rogue,1,1,1,", '"Rogue" comes twice, first at units.csv:3'),
        (CLEAN.replace("Tags", "Crit"), "Two columns match the field crit"),
        (CLEAN.replace("Max HP", "Max Hit P"), 'Did you mean the column "Max Hit P"?'),
        (CLEAN.replace("Crit", "Crti"), 'Did you mean the column "Crti %"?'),
        (HEAD + 'Imp,"1,000",1,1,', "could be 1000 or 1."),
        (HEAD.replace(",", ";") + "Imp;1;1;1.250;", "could be 1250 or 1.25."),
        (HEAD + "Imp,1,000,1,1,\nElf,1,1,1,", "units.csv:2: This row has 6 cells"),
        (HEAD + 'Imp,1,1,1,"a\nElf,1,1,1,', "units.csv:2: This row cannot be read"),
        (HEAD + "Imp,2-Jan,1,1,", "looks like a date"),
        (HEAD + "Imp,=B1,1,1,", "formula with no saved value"),
        (HEAD + "Imp,,1,1,", "blank"),
        (HEAD + ",1,1,1,", "no key"),
        (HEAD + "Imp,1.5,1,1,", "not a whole number"),
        (HEAD + "Imp,1e30,1,1,", "too large"),
        (HEAD + "Imp,1,1,nan,", "not a number"),
        ((HEAD + "Géant,1,1,1,").encode("cp1252"), "not UTF-8 text (line 2)"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
        ("", "is empty"),
        (CLEAN + "Average,21,1,1,", "may be a summary"),
    ],
)
def test_unclear_input_names_its_cause(text, words):
    assert words in refusal(text)


def test_json_as_a_list_or_as_an_object():
    units = {name: dict(zip(UNIT.places, fields, strict=True)) for name, fields in EXPECTED.items()}
    assert load(json.dumps(units), "u.json") == EXPECTED
    assert (
        load(json.dumps([{"name": name} | unit for name, unit in units.items()]), "u.json")
        == EXPECTED
    )
    assert "comes twice" in refusal('{"a": {}, "a": {}}', "u.json")
    assert "u.json, item 1, column maxHp" in refusal(
        '[{"n": "a", "maxHp": [], "rate": 1}]', "u.json"
    )
    assert "nested too deeply" in refusal("[" * 100_000, "u.json")


def test_items_that_are_not_records():
    assert load("Item,Price\nAxe,3\n", target=Type(Map, Type(int))) == {"Axe": 3}
    assert load("XP\n10\n30\n", target=Type(List, Type(int))) == [10, 30]
    assert load('{"Axe": 3}', "p.json", target=Type(Map, Type(int))) == {"Axe": 3}
    assert "no header" in refusal("10\n30\n", target=Type(List, Type(int)))
    assert "4 columns of values" in refusal(CLEAN, target=Type(Map, Type(int)))


@pytest.mark.parametrize("name", ["game.xlsx", "game.ods"])
def test_a_workbook_with_a_title_formulas_and_percentages(name):
    data = (WORKBOOKS / name).read_bytes()
    assert load(data, name, "units") == EXPECTED
    assert [unit[1] for unit in load(data, name, "Merged").values()] == [9, 9]
    assert f"{name}[Dates]:2, column Max HP: The spreadsheet turned" in refusal(data, name, "Dates")
    assert "#DIV/0!" in refusal(data, name, "Errors")
    assert "Did you mean Units?" in refusal(data, name, "Unit")
    assert "cannot be read as a workbook" in refusal(data[:500], name)


@pytest.mark.parametrize(
    "change",
    [
        ("xlsx", "<v>30</v>", "<v/>"),
        ("xlsx", "<v>30</v>", ""),
        ("ods", ' office:value-type="float" office:value="30".*?</text:p>', ">"),
    ],
)
def test_a_formula_with_no_saved_value(change):
    assert ":4, column Max HP: This formula has no saved value" in refusal(*edited(*change))


@pytest.mark.parametrize(
    ("change", "limit"),
    [
        (("xlsx", 'r="C7"', 'r="XFD1048576"'), "table_cells"),
        (
            ("xlsx", r'uniqueCount="\d+"', 'uniqueCount="99999999999"', "xl/sharedStrings.xml"),
            "table_cells",
        ),
        (("xlsx", "<sheetData>", "<sheetData>" + " " * 2_000_000), "table_unpacked_bytes"),
        (
            (
                "ods",
                "<table:table-row [^>]*><table:table-cell ",
                '<table:table-row table:number-rows-repeated="999999"><table:table-cell table:number-columns-repeated="9999" ',
            ),
            "table_cells",
        ),
        (("ods", "Knight", '<text:s text:c="2000000000"/>'), "table_bytes"),
    ],
    ids=range(5),
)
def test_a_small_workbook_that_claims_to_be_huge(change, limit):
    assert f"the {limit} limit" in refusal(*edited(*change), table_unpacked_bytes=1_000_000)


@pytest.mark.parametrize(
    ("limit", "size"), [("table_bytes", len(CLEAN)), ("table_rows", 4), ("table_cells", 21)]
)
def test_at_each_limit_and_past_it(limit, size):
    assert load(CLEAN, steps=1, value_size=1, **{limit: size}) == EXPECTED
    assert f"the {limit} limit" in refusal(CLEAN, **{limit: size - 1})


def test_a_damaged_file_gives_a_value_or_a_fault():
    chance, refused = random.Random(1), 0
    for name in ["game.xlsx", "game.ods", "units.csv"] * 100:
        data = bytearray(CLEAN.encode() if name == "units.csv" else (WORKBOOKS / name).read_bytes())
        data[chance.randrange(len(data))] = chance.choice(b'\0\xff",;\n%.9')
        try:
            assert load(bytes(data), name, None if name == "units.csv" else "Units")
        except Fault:
            refused += 1
    assert 0 < refused < 300


@pytest.mark.parametrize(("number_format", "value"), [(14, "-1e300"), (46, "1e10")])
def test_a_date_or_a_duration_that_is_out_of_range(number_format, value):
    style = r'(<cellXfs[^>]*><xf numFmtId=)"\d+"', rf'\1"{number_format}"'
    book, *_ = edited("xlsx", *style, "xl/styles.xml")
    row = f'<row r="30"><c r="A30" s="0"><v>{value}</v></c></row></sheetData>'
    assert "out of range" in refusal(*edited("xlsx", "</sheetData>", row, book=book))


def test_the_first_visible_sheet_is_the_default():
    data, name, _ = edited("xlsx", 'state="visible"', 'state="hidden"', "xl/workbook.xml")
    assert load(data, name) == load((WORKBOOKS / "game.ods").read_bytes(), "game.ods") == EXPECTED


def test_the_zero_that_a_program_saves_in_place_of_calculating():
    zero = edited("xlsx", "<v>30</v>", "<v>0</v>")
    assert load(*zero)["Knight"][0] == 0
    marked = edited("xlsx", "<calcPr ", '<calcPr fullCalcOnLoad="1" ', "xl/workbook.xml", zero[0])
    assert "no saved value" in refusal(*marked)
