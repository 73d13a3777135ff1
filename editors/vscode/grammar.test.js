// The grammar, run by the engine that VS Code uses.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const wasm = fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"));
const loading = new textmate.Registry({
  onigLib: oniguruma.loadWASM(wasm).then(() => oniguruma),
  loadGrammar: async () => require("./gs.tmLanguage.json"),
}).loadGrammar("source.gs");

async function tokens(text) {
  const grammar = await loading;
  let state = textmate.INITIAL;
  return text.split("\n").flatMap((line) => {
    const result = grammar.tokenizeLine(line, state);
    state = result.ruleStack;
    return result.tokens.map((it) => [line.slice(it.startIndex, it.endIndex), it.scopes]);
  });
}

for (const [text, piece, scope] of [
  ["record Attack { Integer hit; }", "record", "storage.type.record"],
  ["record Attack { Integer hit; }", "Attack", "entity.name.type"],
  ["Integer record = 1;", "record", "variable.other"],
  ["void hurt(ref data.Fighter c) {}", "ref", "storage.modifier"],
  ["ref Player me = players[0];", "ref", "storage.modifier"],
  ["for (String ref in refs) {}", "ref", "variable.other"],
  ["Map<Integer> saves = {};", "Integer", "support.type"],
  ["return 2d6+3;", "2d6", "constant.numeric.dice"],
  ["return 2.5d;", "2.5d", "constant.numeric"],
  ["return x2d6;", "x2d6", "variable.other"],
  ["return gsMax(d20(1), 2);", "d20", "entity.name.function"],
  ["return gsMax(d20(1), 2);", "gsMax", "support.function"],
  ['$"🎲 {1d20} up"', "1d20", "constant.numeric.dice"],
  ['$"{crit ? "CRITS}" : "hits"} it"', " it", "string.interpolated"],
  ['$"{ {"a": 1}[key] }"', "key", "variable.other"],
  ['$"{{1d6}}"', "1d6", "string.interpolated"],
  ['"a \\" // {1d6}"', " // {1d6}", "string.quoted.double"],
  ['"unfinished\nreturn 1;', "return", "keyword.control"],
  ['x = 1; // "if" 1d6', '// "if" 1d6', "comment.line.double-slash"],
  ["/* one\nreturn\n*/", "return", "comment.block"],
]) {
  test(`${JSON.stringify(text)} has ${scope}`, async () => {
    const [, scopes] = (await tokens(text)).find(([found]) => found === piece);
    assert.equal(scopes.at(-1), `${scope}.gs`);
  });
}

test("every example script is coloured to its end", async () => {
  const scripts = ["scripts", "stdlib"].flatMap((name) => {
    const folder = path.join(__dirname, "../..", name);
    const files = fs.readdirSync(folder, { recursive: true });
    return files.filter((file) => file.endsWith(".gs")).map((file) => path.join(folder, file));
  });
  assert.ok(scripts.length > 20);
  for (const script of scripts) {
    const found = await tokens(`${fs.readFileSync(script, "utf8")}\nreturn`);
    assert.deepEqual(found.at(-1), ["return", ["source.gs", "keyword.control.gs"]], script);
    const plain = found.filter(([text, scopes]) => scopes.length === 1 && /\w/.test(text));
    assert.deepEqual(plain, [], script);
  }
});
