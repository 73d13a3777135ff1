"""From the text of a script to Python code that plays it. Each stage is a folder."""
