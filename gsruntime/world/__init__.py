"""Where characters, keys and waiting runs live."""
