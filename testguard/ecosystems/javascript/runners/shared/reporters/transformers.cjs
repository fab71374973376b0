// Notes in Jest's cache whether each entry depends only on its own file, as the key of the entry assumes.
'use strict';
const { mkdirSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

function isPlainTsJest(config, path, options) {
  const { ConfigSet } = require(path.replace(/(?<=[/]node_modules[/]ts-jest)[/].*/, ''));
  const given = { ...config.globals?.['ts-jest'], ...options };
  const resolved = new ConfigSet({ ...config, globals: { ...config.globals, 'ts-jest': given } });
  return resolved.isolatedModules && !given.astTransformers && !given.babelConfig && !given.compiler;
}

function goesFileByFile(config, [, path, options]) {
  if (path.includes('/node_modules/ts-jest/')) return isPlainTsJest(config, path, options);
  // Babel's own configuration files are judged outside.
  return path.includes('/node_modules/babel-jest/') && !Object.keys(options ?? {}).length;
}

exports.vouch = (contexts) => {
  for (const { config } of contexts) {
    try {
      mkdirSync(config.cacheDirectory, { recursive: true });
      const mark = (name) => writeFileSync(join(config.cacheDirectory, name), '');
      try {
        mark(config.transform.every((each) => goesFileByFile(config, each)) ? 'file-by-file' : 'reads-other-files');
      } catch {
        mark('reads-other-files');
      }
    } catch {
      // Without a mark, nothing is kept.
    }
  }
};
