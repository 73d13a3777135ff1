"""Ready-made servers and plug-ins. They use only the public API."""
