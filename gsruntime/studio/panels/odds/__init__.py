"""The Odds panel: a chart of the script's result, which follows the text and the sliders."""

from gsruntime.studio.panels.odds.panel import OddsPanel

__all__ = ["OddsPanel"]
