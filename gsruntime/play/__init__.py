"""Starting and resuming runs: slices, the journal, prompts and messages."""
