"""One module for each subject, found by file name. Each has `routes(backend)`."""
