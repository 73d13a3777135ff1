"""Reports as one HTML file that needs no network.

`odds.py`, `best.py` and `studies.py` each turn a result into the tables and charts of `parts.py`.
`page.py` fills the templates in `assets/` with them. A live report also holds the games that
`gsruntime/balance/live.py` prepares, and the JavaScript that plays them.
`picture.py` draws a study's report as a picture.
"""

from gsruntime.report.page import html_report

__all__ = ["html_report"]
