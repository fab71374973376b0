// Which test files a run is for. Mocha and Node have no option that narrows a project's own selection.
'use strict';
const path = require('node:path');
const { settings } = require('./stream.cjs');

const stemOf = (file) => path.parse(file).name;
const named = new Set(settings.files);
// The runner may be given what a build makes of a source, in a folder that only the build knows.
const builtStems = new Set(settings.files.filter((file) => !/\.[cm]?js$/.test(file)).map(stemOf));

function isNamed(file) {
  return named.size === 0 || named.has(file) || (/\.[cm]?js$/.test(file) && builtStems.has(stemOf(file)));
}

// It goes by the path alone, because each process sees only its own file.
function isInShard(file) {
  if (!settings.shard) return true;
  const digest = require('node:crypto').createHash('sha256').update(path.relative(settings.root, file)).digest();
  return digest.readUInt32BE() % settings.shard.count === settings.shard.index - 1;
}

exports.isSelected = (file) => isNamed(file) && isInShard(file);
