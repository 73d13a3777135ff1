"""Plays a script as WebAssembly, for estimates. Python plays whatever that cannot.

`translate.py` turns the lowered tree into a module that calls the runtime in `c/`. `heap.py` puts
constants into its memory, and `traces.py` stands in for the builtins that only Python has.
`player.py` runs batches of plays, and hands each play that traps to Python. `scorer.py` does the
same for studies of balance, which play one module with many values of its constants.

After changing the C, run `python .ci/build_runtime.py`.
"""
