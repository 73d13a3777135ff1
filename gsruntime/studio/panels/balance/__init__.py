"""The Balance panel: matchups, stat weights, before and after, and tuning, for a roster."""

from gsruntime.studio.panels.balance.panel import BalancePanel

__all__ = ["BalancePanel"]
