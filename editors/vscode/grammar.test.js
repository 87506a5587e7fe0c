// Runs the grammar through VS Code's own tokenizer: `npm install && npm test`.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { before, test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const root = path.join(__dirname, "..", "..");
let grammar;

before(async () => {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const source = JSON.parse(fs.readFileSync(path.join(root, "grammar/obby.tmLanguage.json")));
  const registry = new textmate.Registry({ onigLib: oniguruma, loadGrammar: async () => source });
  grammar = await registry.loadGrammar("source.obby");
});

/** Each token's text and innermost scope. */
function tokenize(text) {
  let state = textmate.INITIAL;
  return text.split("\n").flatMap((line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    return tokens.map((each) => [line.slice(each.startIndex, each.endIndex), each.scopes.at(-1)]);
  });
}

const cases = [
  ["block lift { ahead: 3 }", { block: "storage.type", lift: "entity.name.type" }],
  ["block { goal: true, ice }", { goal: "support.type.property-name", ice: "storage.modifier" }],
  ["blocker { solid: false }", { blocker: "entity.name.function", false: "constant.language" }],
  ["fork étage\n{", { fork: "entity.name.function", étage: "entity.name.type" }],
  ["expect route { avoid: [a, goal, b] }", { expect: "keyword.other", goal: "variable.other" }],
  ["obstacle hop(gap = 1) {", { obstacle: "keyword.control", hop: "entity.name.function" }],
  ["for inner in range(3) {", { inner: "variable.other", range: "support.function" }],
  ["if a {\n}\nelse {", { if: "keyword.control", else: "keyword.control" }],
  ["assert a, why", { assert: "keyword.control", why: "variable.other" }],
  ["let v2 = 1.5e3s", { v2: "variable.other", "1.5e3": "constant.numeric", s: "keyword.other.unit" }],
  ['let c = "#f00" # red', { "#f00": "string.quoted.double", "# red": "comment.line.number-sign" }],
  ["let a = here.variant", { here: "variable.language", variant: "variable.other" }],
  ['block { color: "te\n  size: (1, }\ngoal', { goal: "storage.type" }],
];

for (const [text, expected] of cases) {
  test(JSON.stringify(text), () => {
    const scopes = new Map(tokenize(text));
    for (const [word, scope] of Object.entries(expected)) {
      assert.equal(scopes.get(word), `${scope}.obby`, word);
    }
  });
}

test("every word of the bundled levels has a scope, and nothing is left open", () => {
  const names = fs.readdirSync(path.join(root, "levels"), { recursive: true });
  const levels = names.filter((name) => name.endsWith(".obby"));
  assert.ok(levels.length);
  for (const name of levels) {
    const tokens = tokenize(`${fs.readFileSync(path.join(root, "levels", name), "utf8")}\ngoal`);
    const bare = tokens.filter(([text, scope]) => scope === "source.obby" && /\w/.test(text));
    assert.deepEqual([name, bare, tokens.at(-1)], [name, [], ["goal", "storage.type.obby"]]);
  }
});
