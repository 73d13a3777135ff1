"""The text that a new script or a new test starts with."""

import json
import re
from pathlib import Path

from gsruntime import GSError
from gsruntime.editor.sheet import read_sheet
from gsruntime.studio.folder import Folder

_SCRIPT = """\
// The chart shows what the script returns.
// Each constant gets a slider.
const Integer BONUS = 2;

return 2d6 + BONUS;
"""
TEST = """\
void testTwoDice() {
  gsTestRolls([3, 4]);
  gsAssert(2d6 == 7);
}"""
_MOST_FIELDS, _LARGEST_TABLE = 12, 250_000


def first_text(folder: Folder, path: Path) -> str:
    beside = [x for x in folder.files() if x.parent == path.parent]
    if path.stem.endswith("_test"):
        tested = path.with_stem(path.stem.removesuffix("_test") or path.stem)
        return f"import {tested.stem};\n\n" * (tested in beside) + f"{TEST}\n"
    table = next((x for x in beside if x.suffix.lower() not in (".gs", ".toml")), None)
    return _SCRIPT + (_how_to_read(folder, table) if table else "")


def _how_to_read(folder: Folder, table: Path) -> str:
    """The lines that read a table. They are a comment, because the fields' types are guesses."""
    try:
        if len(data := folder.data(table)) > _LARGEST_TABLE:
            return ""
        sheet = read_sheet(data, table.name)
    except GSError:
        return ""
    code = ["record Row {"]
    for at, heading in [*enumerate(sheet.headings)][1:_MOST_FIELDS]:
        name = "".join(word.capitalize() for word in re.findall(r"[^\W_]+", heading))
        cells = ("".join(row[at : at + 1]).strip() for row in sheet.rows.values())
        kind = "Integer" if all(re.fullmatch(r"-?\d+%?", x) for x in cells) else "String"
        if name.isascii() and name.isidentifier():
            code.append(f"  {kind} {name[0].lower()}{name[1:]};")
    if not code[1:]:
        return ""
    code += "}", f"const Map<Row> ROWS = gsTable({json.dumps(table.name, ensure_ascii=False)});"
    return "\n// To read your table, select the lines below\n// and press Ctrl+/.\n\n" + "".join(
        f"// {line}\n" for line in code
    )
