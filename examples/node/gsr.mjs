// A client of `gsr rpc`, with no dependencies. docs/embedding/rpc.md describes the methods.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

// `handlers` has a function for each call and notification that gsr may send.
export function connect(options, handlers, command = ["gsr"]) {
  const [program, ...words] = command;
  const gsr = spawn(program, [...words, "rpc", ...options], { stdio: ["pipe", "pipe", "inherit"] });
  const send = (message) => gsr.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  const pending = new Map();
  let lastId = 0;
  let ended = null;

  createInterface({ input: gsr.stdout }).on("line", async (line) => {
    const { id, method, params, result, error } = JSON.parse(line);
    if (method === undefined) {
      const request = pending.get(id);
      pending.delete(id);
      if (!request) console.error(error.message);
      else if (error) request.reject(Object.assign(new Error(error.message), error));
      else request.resolve(result);
    } else if (id === undefined) {
      handlers[method]?.(params);
    } else {
      try {
        send({ id, result: (await handlers[method](params)) ?? null });
      } catch (thrown) {
        send({ id, error: { code: 1, message: String(thrown) } });
      }
    }
  });

  const end = (reason) => {
    ended ??= reason;
    for (const { reject } of pending.values()) reject(ended);
  };
  gsr.on("error", end).on("close", (status) => end(new Error(`gsr ended with status ${status}`)));
  gsr.stdin.on("error", end);

  return {
    request: (method, params) =>
      new Promise((resolve, reject) => {
        if (ended) return reject(ended);
        pending.set(++lastId, { resolve, reject });
        send({ id: lastId, method, params });
      }),
    close: () => gsr.stdin.end(),
  };
}
