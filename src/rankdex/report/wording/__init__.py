"""A summary in plain sentences, for the page and the terminal."""
