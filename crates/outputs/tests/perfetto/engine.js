// Runs the trace processor of a Perfetto UI build, which expects to be a web worker, over stdin and stdout.
// Usage: node engine.js FOLDER < requests > replies
const crypto = require("node:crypto").webcrypto;
const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

const folder = process.argv[2];
const worker = {
  WorkerGlobalScope: class {},
  importScripts() {},
  location: { href: "file:///" },
  console: new console.Console(process.stderr),
  // It loads its WebAssembly through this.
  XMLHttpRequest: class {
    open(_method, name) {
      this.response = fs.readFileSync(path.join(folder, path.basename(name)));
    }
    send() {}
  },
  ...{ WebAssembly, Uint8Array, TypeError, RangeError, TextDecoder, URL, crypto, performance, setTimeout },
};
worker.self = worker;
vm.runInNewContext(fs.readFileSync(path.join(folder, "engine_bundle.js"), "utf8"), worker);

const port = { postMessage: (reply) => process.stdout.write(reply) };
worker.onmessage({ data: port });
// The engine does not say when it is ready, but nothing else is left to do by then.
process.once("beforeExit", () => port.onmessage({ data: new Uint8Array(fs.readFileSync(0)) }));
