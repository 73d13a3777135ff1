"""The Best play panel: a game's value when it is played well, and how to play it so."""

from gsruntime.studio.panels.best.panel import BestPanel

__all__ = ["BestPanel"]
