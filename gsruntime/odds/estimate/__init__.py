"""Estimates odds by playing a script many times.

`sampler` plays the compiled script, after `strip_messages` has removed what an estimate never sees.
`batches` groups the plays and decides when there are enough. `workers` spreads them over the cores.
"""
