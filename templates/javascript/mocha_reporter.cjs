// Reports each case of Mocha as a line of JSON, at once, so that a crash loses none.
const { appendFileSync, realpathSync } = require("fs");
const { inspect } = require("util");

module.exports = function report(runner) {
  const { PAWL_REPORT: report, PAWL_TEST_FILE: file } = process.env;
  const write = (value) => appendFileSync(report, JSON.stringify(value) + "\n");
  const note = (test, status, more) => {
    if (test.file && realpathSync(test.file) === realpathSync(file)) write({ path: test.titlePath(), status, ...more });
  };
  runner.on("test", (test) => note(test, "running"));
  runner.on("pass", (test) => note(test, "passed"));
  runner.on("pending", (test) => note(test, "skipped"));
  runner.on("fail", (failed, error) => {
    let said = String(error.message);
    if ("actual" in error && !error.generatedMessage) said += `\nactual: ${inspect(error.actual)}`;
    const more = { said, output: String(error.stack ?? said) };
    if (failed.type === "test") note(failed, "failed", more);
    else if (failed.type !== "hook") write({ stray: more.output });
    else if (/ each" hook/.test(failed.title) && failed.ctx.currentTest) note(failed.ctx.currentTest, "failed", more);
    else failed.parent.eachTest((test) => note(test, "failed", more));
  });
};
