"""The `rankdex` command."""
