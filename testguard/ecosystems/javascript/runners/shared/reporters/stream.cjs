// What the reporters share. Each event is one line of JSON, written at once so that it survives a crash.
'use strict';
const fs = require('node:fs');
const settings = require('./settings.json');

// Tests that run in this process may replace these.
const { openSync, writeSync } = fs;
const { stringify } = JSON;
// The system keeps a write of this size in one piece, whoever else writes to the pipe.
const ATOMIC_BYTES = 4096;

let pipe;

function write(line) {
  pipe ??= openSync(settings.events, 'a');
  const bytes = Buffer.from(`${line}\n`);
  for (let written = 0; written < bytes.length; ) written += writeSync(pipe, bytes, written);
}

function send(event, fields) {
  write(stringify({ event, ...fields }));
}

// For a run in which several processes write. A long message is cut, so that their lines do not mix.
function sendWhole(event, fields = {}) {
  let { message = '' } = fields;
  while (message && Buffer.byteLength(stringify({ event, ...fields, message })) >= ATOMIC_BYTES) {
    message = message.slice(0, message.length * 0.8);
  }
  send(event, { ...fields, message });
}

// Runs one trial for each order, and never returns. `trial` resolves to whether all went well.
async function reside(trial) {
  try {
    const orders = require('node:readline').createInterface({ input: fs.createReadStream(settings.orders) });
    write('#ready');
    for await (const line of orders) write(`#done ${(await trial(JSON.parse(line))) ? 0 : 1}`);
  } finally {
    process.exit(0);
  }
}

function describe(errors) {
  const texts = (errors ?? []).map((error) => {
    const { message = '', stack = '', value } = typeof error === 'string' ? { message: error } : (error ?? {});
    return String(stack).includes(message) && stack ? stack : [message, stack, value].filter(Boolean).join('\n');
  });
  return texts.join('\n').slice(0, settings.longestMessage);
}

module.exports = { settings, send, sendWhole, describe, reside };
