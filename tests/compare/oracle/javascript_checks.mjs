// Runs each check of `jobs.json` on each value, and writes down where it passed.
import assert from "node:assert";
import { readFileSync, writeFileSync } from "node:fs";

class Point {
  constructor(a) {
    this.a = a;
  }
}
const shared = { a: 1 };
const AsyncFunction = (async () => {}).constructor;

export async function run(libraries) {
  Error.stackTraceLimit = 0;
  const scope = { ...libraries, should: libraries.chai.should(), assert, Point, shared };
  const results = {};
  for (const [family, { checks, values }] of Object.entries(JSON.parse(readFileSync("jobs.json", "utf8")))) {
    const products = values.map((source) => new Function("Point", "shared", `return (f) => ${source}`)(Point, shared));
    results[family] = {};
    for (const check of checks) {
      const test = new AsyncFunction(...Object.keys(scope), "product", check);
      const passed = (results[family][check] = []);
      for (const [position, product] of products.entries()) {
        await test(...Object.values(scope), product).then(
          () => passed.push(values[position]),
          () => {},
        );
      }
    }
  }
  writeFileSync("results.json", JSON.stringify(results));
}
