"""Reading the spreadsheets that `gsTable` names: `files` gives cells, and `rows` gives a value."""
