"""Draws distributions: as text for a terminal or a chat, as CSV, and as a picture."""

from gsruntime.charts.pictures import plot
from gsruntime.charts.summary import csv_table
from gsruntime.charts.text import text_chart

__all__ = ["csv_table", "plot", "text_chart"]
