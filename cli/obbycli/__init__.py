"""The `obby` command."""
