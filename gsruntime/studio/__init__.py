"""`gsr studio`: edit a game in the browser, play it and see its odds. It is an extra."""
