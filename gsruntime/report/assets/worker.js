// Plays a game's WebAssembly in a Worker, so that the page never freezes.
// gsruntime/balance/portable.py describes a game's data.
//
// A job is the cells of one row. The answer has each cell's mean and margin, and those of the row.

const Z = 1.959964;
const BATCH = 64;
const MARKER = "\xfd\x0cGS statement";

const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
const hexOf = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

async function start(game, runtime) {
  const { at } = game;
  const host = {
    // Without a node, the runtime traps: only Python knows what comes next.
    explain() {
      const key = new Uint8Array(view.buffer, at.key, 8 * view.getUint32(at.keyWords, true));
      return game.nodes[hexOf(key)] ?? 0;
    },
    power() {
      const power = view.getFloat64(at.key, true) ** view.getFloat64(at.key + 8, true);
      view.setFloat64(at.key, power, true);
    },
  };
  const { exports } = (await WebAssembly.instantiate(bytesOf(runtime), { host })).instance;
  const view = new DataView(exports.memory.buffer);
  for (const [address, data] of game.memory) new Uint8Array(view.buffer).set(bytesOf(data), address);
  const script = await WebAssembly.instantiate(bytesOf(game.script), { runtime: exports });
  return { view, run: script.instance.exports.run };
}

// Returns the result of each play. It is NaN where the question's condition was false.
function play(game, { view, run }, cell, plays, values) {
  const { at } = game;
  for (const [address, word] of cell.words) view.setBigInt64(address, BigInt(word), true);
  for (const { name, value, isFloat } of game.numbers) {
    // A cell may replace the number, and then has no address for it, or add an amount to it.
    const same = Object.hasOwn(cell.numbers, name) && [cell.numbers[name], 0];
    const [address, amount] = same || (Object.hasOwn(cell.shifted, name) ? cell.shifted[name] : []);
    if (address === undefined) continue;
    const now = values.get(name) ?? value;
    if (isFloat) view.setFloat64(address, now + amount, true);
    else view.setBigInt64(address, 8n * (BigInt(now) + BigInt(amount)), true);
  }
  const scores = new Float64Array(plays);
  for (let done = 0; done < plays; ) {
    view.setBigUint64(at.nextPlay, BigInt(game.firstPlay) + BigInt(done), true);
    view.setUint32(at.plays, Math.min(plays - done, game.mostPlays), true);
    view.setUint32(at.played, 0, true);
    view.setBigInt64(at.spent, 0n, true);
    run();
    const played = view.getUint32(at.played, true);
    scores.set(new Float64Array(view.buffer, at.scores, played), done);
    done += played;
  }
  return scores;
}

// The script's line at a trap, if the browser's stack gives offsets. A marker precedes each
// statement in the binary (see odds/native/wat.py).
function lineOf(game, trap) {
  const offset = /\bscript\b.*wasm-function\[\d+\]:(0x[0-9a-f]+)/.exec(trap.stack)?.[1];
  const binary = atob(game.script);
  const found = offset ? binary.lastIndexOf(MARKER, Number(offset)) : -1;
  if (found < 0) return null;
  return game.lines[new DataView(bytesOf(game.script).buffer).getUint32(found + MARKER.length, true)];
}

// The rest follows Cell.of and figure_of in gsruntime/balance/figures.py, which explains the margins.
function cellOf(scores, wantsOutcomes) {
  const met = scores.filter((score) => !Number.isNaN(score));
  const plays = met.length;
  const mean = met.reduce((sum, score) => sum + score, 0) / plays;
  const isChance = met.every((score) => score === 0 || score === 1);
  const most = met.reduce((a, b) => Math.max(a, b), -Infinity);
  const least = met.reduce((a, b) => Math.min(a, b), Infinity);
  const spread = isChance ? 1 : most - least || Math.abs(mean);
  const errors = new Float64Array(Math.ceil(scores.length / BATCH));
  scores.forEach((score, play) => (errors[Math.floor(play / BATCH)] += (score - mean) / plays || 0));
  const counts = new Map();
  if (wantsOutcomes) for (const score of met) counts.set(score, (counts.get(score) ?? 0) + 1);
  return { mean, plays, isChance, spread, errors, counts };
}

function meanOf(cells) {
  const errors = new Float64Array(Math.max(...cells.map((cell) => cell.errors.length)));
  for (const cell of cells) cell.errors.forEach((error, batch) => (errors[batch] += error));
  const onePlay = Math.max(...cells.map((cell) => cell.spread / cell.plays));
  const deviation = Math.sqrt(errors.reduce((sum, error) => sum + error ** 2, (Z * onePlay) ** 2));
  const widening = 1 + 1.75 / Math.max(1, errors.length - 1);
  const total = cells.reduce((sum, cell) => sum + cell.mean, 0);
  return { mean: total / cells.length, margin: (Z * deviation * widening) / cells.length };
}

onmessage = async ({ data: { runtime, games, rows, values, wantsOutcomes } }) => {
  let game, machine;
  try {
    for (const row of rows) {
      if (game !== games[row.game]) machine = await start((game = games[row.game]), runtime);
      const cells = row.cells.map(({ at, plays }) => {
        const cell = cellOf(play(game, machine, game.cells[at], plays, values), wantsOutcomes);
        return { ...cell, ...meanOf([cell]) };
      });
      postMessage({ at: row.at, cells, whole: meanOf(cells) });
    }
  } catch (error) {
    const isTrap = error instanceof WebAssembly.RuntimeError;
    postMessage({ failure: { isTrap, line: isTrap && lineOf(game, error), message: String(error) } });
  }
};
