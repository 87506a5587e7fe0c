// Runs standard input as Luau, and prints the text that it returns.
const fs = require("fs");
const { pathToFileURL } = require("url");

import(pathToFileURL(require.resolve("luau-web"))).then(async ({ LuauState }) => {
  const state = await LuauState.createAsync();
  const [text] = await state.loadstring(fs.readFileSync(0, "utf8"), "place", true)();
  console.log(text);
});
