"""Finding scripts, compiling them, and pinning and caching the result."""
