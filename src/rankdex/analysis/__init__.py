"""One analysis from end to end: the stages' results, gathered into a summary and the files that are published."""
