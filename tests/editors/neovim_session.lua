-- Uses a level as a person would, and prints what Neovim then holds as JSON.
local seen = {}

local function ask(method, line, column)
  vim.api.nvim_win_set_cursor(0, { line, column })
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  return client:request_sync(method, params, 30000, 0).result
end

local function wait_for(test)
  assert(vim.wait(60000, test), "timed out")
end

vim.lsp.config("obby", { cmd = { arg[1], "-m", "obbycli", "lsp", "--no-search" } })
vim.cmd.edit(arg[2])
wait_for(function() return #vim.diagnostic.get(0) > 0 end)
local found = vim.diagnostic.get(0)[1]
local place = { found.lnum, found.col, found.end_lnum, found.end_col }
seen.marked = vim.api.nvim_buf_get_text(0, place[1], place[2], place[3], place[4], {})[1]
seen.first_completion = ask("textDocument/completion", found.lnum + 1, found.col)[1].label

vim.api.nvim_buf_set_text(0, place[1], place[2], place[3], place[4], { "ahead" })
wait_for(function() return #vim.diagnostic.get(0) == 0 end)
seen.hover = ask("textDocument/hover", found.lnum + 1, found.col).contents.value

vim.lsp.buf.format({ timeout_ms = 30000 })
vim.cmd("silent write")
seen.colours = {}
for number, line in ipairs(vim.api.nvim_buf_get_lines(0, 0, -1, true)) do
  for column, word in line:gmatch("()(%w+)") do
    seen.colours[word] = vim.fn.synIDattr(vim.fn.synID(number, column, 1), "name")
  end
end

vim.fn.search("stairs")
vim.lsp.buf.definition()
wait_for(function() return vim.fn.expand("%:p:h:t") == "std" end)
seen.definition = vim.api.nvim_get_current_line()
io.stdout:write(vim.json.encode(seen))
