"""One module for each command, named after it and holding it as `command`.

`passby --help` imports them all, so each imports anything heavier than click inside its function.
"""
