// Prints each test of tape as a point of TAP, named after the tests around it. tape's own points are single
// assertions, most of which have the same name.
const { inspect } = require("util");
const { Test } = require(require.resolve("tape", { paths: [process.cwd()] }));

const parents = new WeakMap();
const reported = new WeakSet();
let running = [];
const nameOf = (test) => (parents.has(test) ? nameOf(parents.get(test)) + " > " : "") + test.name;
const oneLine = (text) => String(text).replace(/\s+/g, " ");

function report(test, status, detail = "") {
  reported.add(test);
  process.stdout.write(`\n${status} - ${oneLine(nameOf(test)).replace(/[\\#]/g, "\\$&")}${detail}\n`);
}

function reportFailure(test, seen, stack) {
  report(test, "not ok", `\n  actual: ${seen}\n  stack:\n${stack.replace(/^/gm, "  ")}`);
}

const emit = Test.prototype.emit;
Test.prototype.emit = function (event, value) {
  if (event === "test") parents.set(value, this);
  if (event === "prerun") running.push(this);
  if (event === "result" && typeof value === "object" && !value.ok && !value.todo && !value.skip) {
    const seen = value.actual instanceof Error ? value.actual : inspect(value.actual, { depth: 4 });
    reportFailure(this, oneLine(seen).slice(0, 300), `Error: ${oneLine(value.name)}\n    at ${value.at}`);
  }
  if (event === "end" && !reported.has(this)) report(this, "ok", this._skip ? " # SKIP" : "");
  if (event === "end") running = running.filter((test) => test !== this);
  return emit.apply(this, arguments);
};

process.on("uncaughtExceptionMonitor", (error) => {
  const test = running.pop();
  if (!test) return;
  reportFailure(test, oneLine(error), String(error?.stack));
  process.stdout.write("Bail out!\n");
});
console.log = console.error;
