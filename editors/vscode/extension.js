const { window, workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

async function start() {
  const settings = workspace.getConfiguration("obby");
  const command = settings.get("command");
  const args = ["lsp", settings.get("search") ? "--search" : "--no-search"];
  const documentSelector = ["file", "untitled"].map((scheme) => ({ language: "obby", scheme }));
  client = new LanguageClient("obby", "Obby", { command, args }, { documentSelector });
  try {
    await client.start();
  } catch {
    window.showErrorMessage("Could not run `obby lsp`. Set obby.command to the path of obby.");
  }
}

async function stop() {
  if (client?.isRunning()) await client.stop();
}

async function restartIfChanged(change) {
  if (!change.affectsConfiguration("obby")) return;
  await stop();
  await start();
}

exports.activate = (context) => {
  context.subscriptions.push(workspace.onDidChangeConfiguration(restartIfChanged));
  return start();
};
exports.deactivate = stop;
