return {
  cmd = { "obby", "lsp" },
  filetypes = { "obby" },
  root_markers = { ".git" },
}
