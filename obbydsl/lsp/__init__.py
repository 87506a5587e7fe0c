"""The language server, which `obby lsp` runs."""
