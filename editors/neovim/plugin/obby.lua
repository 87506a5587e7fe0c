vim.filetype.add({ extension = { obby = "obby" } })
vim.lsp.enable("obby")
