// Reports each case of node:test as a line of JSON. A parent stands only for a failure of its own.
import { inspect } from "node:util";

export default async function* report(events) {
  const path = [];
  let lastNesting = 0;
  const line = (value) => JSON.stringify(value) + "\n";
  for await (const { type, data } of events) {
    if (type === "test:start") path.splice(data.nesting, Infinity, data.name);
    if (type === "test:diagnostic" && /^Error: /.test(data.message)) yield line({ stray: data.message });
    if (type !== "test:pass" && type !== "test:fail") continue;
    const isParent = data.nesting < lastNesting;
    lastNesting = data.nesting;
    const names = [...path.slice(0, data.nesting), data.name];
    const error = data.details?.error;
    const isSuite = data.details?.type === "suite";
    if (data.skip || data.todo) {
      if (!isSuite) yield line({ path: names, status: "skipped" });
    } else if (type === "test:pass") {
      if (!isSuite && !isParent) yield line({ path: names, status: "passed" });
    } else if (error?.failureType !== "subtestsFailed") {
      const cause = error?.cause ?? error;
      let said = String(cause?.message ?? inspect(cause));
      if (cause?.generatedMessage === false) said += `\nactual: ${inspect(cause.actual)}`;
      const output = cause?.stack ? inspect(cause) : said;
      yield line(isSuite ? { stray: output } : { path: names, status: "failed", said, output });
    }
  }
  yield line({ done: true });
}
