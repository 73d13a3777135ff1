"""Support for editors: the language server, the questions that it can answer, and the formatter."""
