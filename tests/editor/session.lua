-- A designer's edits to the encounter, with Neovim's own commands. Notes what Neovim then shows.
local seen = {}

local function await(what, condition)
  assert(vim.wait(30000, condition, 10), "gave up waiting for " .. what)
end

local function keys(text)
  vim.api.nvim_feedkeys(vim.api.nvim_replace_termcodes(text, true, false, true), "tx", false)
end

local function text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, false), "\n")
end

local function find(pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern, "c") > 0, "no " .. pattern)
end

local function open(name)
  vim.cmd("edit " .. name)
  await("the server", function()
    local clients = vim.lsp.get_clients and vim.lsp.get_clients({ bufnr = 0 }) or vim.lsp.buf_get_clients(0)
    local _, client = next(clients)
    return client and client.initialized
  end)
end

local function change(what, command)
  local before = text()
  command()
  await(what, function() return text() ~= before end)
end

local function await_problems(buffer, wanted)
  await(wanted and "a problem" or "no problems", function()
    return (#vim.diagnostic.get(buffer) > 0) == wanted
  end)
  return vim.diagnostic.get(buffer)
end

local function fix_a_typo()
  open("rules.gs")
  find([[c.hp -= \zsdamage]])
  keys("cwdamge<Esc>")
  local problem = await_problems(0, true)[1]
  seen.problem = problem.message
  seen.underlined = vim.fn.getline(problem.lnum + 1):sub(problem.col + 1, problem.end_col)
  vim.ui.select = function(items, _, choose) choose(items[1], 1) end
  change("the quick fix", vim.lsp.buf.code_action)
  seen.fixed = vim.trim(vim.fn.getline("."))
  await_problems(0, false)
end

local function complete_a_field()
  find("void settle")
  keys("oc.pa<Esc>")
  -- The menu needs insert mode, which a script cannot wait in: take what would fill it.
  local mode = vim.api.nvim_get_mode
  vim.api.nvim_get_mode = function() return { mode = "i" } end
  vim.fn.mode = function() return "i" end
  vim.fn.complete = function(_, items)
    seen.completions = vim.tbl_map(function(item) return item.word end, items)
  end
  vim.o.virtualedit = "onemore"
  keys("$l")
  vim.lsp.omnifunc(1, "")
  await("completions", function() return seen.completions ~= nil end)
  vim.api.nvim_get_mode, vim.fn.mode = mode, nil
  keys("dd")
  vim.cmd("write")
end

local function go_to_a_definition()
  open("encounter.gs")
  find([[data\.\zsSpell]])
  vim.lsp.buf.definition()
  await("the definition", function() return vim.fn.expand("%:t") == "data.gs" end)
  seen.definition = vim.fn.getline("."):sub(vim.fn.col("."))
end

local function rename(file, pattern, name)
  open(file)
  find(pattern)
  change("the new name " .. name, function() vim.lsp.buf.rename(name) end)
  vim.cmd("wall")
end

local function break_an_importer()
  open("encounter.gs")
  local importer = vim.api.nvim_get_current_buf()
  open("rules.gs")
  find([[void \zsheal]])
  keys("ix<Esc>")
  -- The renames' passing problems may still be on their way.
  await("the importer's problem", function()
    seen.importers_problem = (vim.diagnostic.get(importer)[1] or {}).message or ""
    return seen.importers_problem:find("xheal") ~= nil
  end)
  keys("x")
  vim.cmd("write")
  await_problems(importer, false)
end

local function hover_on_dice()
  open("rules.gs")
  keys('GoString   fire( ){return "🔥🔥🔥🔥🔥🔥🔥🔥"+3d6;}<Esc>')
  find([[🔥"+\zs3d6]])
  for _ = 1, 100 do
    vim.lsp.buf.hover()
    await("the hover", function() return #vim.api.nvim_list_wins() > 1 end)
    local window = vim.api.nvim_list_wins()[2]
    seen.hover = text(vim.api.nvim_win_get_buf(window))
    vim.api.nvim_win_close(window, true)
    if not seen.hover:find("Still working") then break end
    vim.wait(200)
  end
end

local function format()
  seen.unformatted = text()
  change("the formatting", vim.lsp.buf.format or vim.lsp.buf.formatting)
  vim.cmd("wall")
end

local finished, failure = xpcall(function()
  fix_a_typo()
  complete_a_field()
  go_to_a_definition()
  rename("encounter.gs", [[rules\.\zshurt]], "wound")
  rename("data.gs", [[Integer \zshp]], "health")
  break_an_importer()
  hover_on_dice()
  format()
end, debug.traceback)
seen.failure = not finished and failure or nil
vim.fn.writefile({ vim.fn.json_encode(seen) }, "seen.json")
vim.cmd("qall!")
