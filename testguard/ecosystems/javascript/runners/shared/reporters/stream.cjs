// What the three reporters share. Each event is one line of JSON, written at once so that it survives a crash.
'use strict';
const fs = require('node:fs');
const readline = require('node:readline');
const settings = require('./settings.json');

let pipe;

function write(line) {
  pipe ??= fs.openSync(settings.events, 'a');
  fs.appendFileSync(pipe, `${line}\n`);
}

function send(event, fields) {
  write(JSON.stringify({ event, ...fields }));
}

// Runs one trial for each order, and never returns. `trial` resolves to whether all went well.
async function reside(trial) {
  try {
    const orders = readline.createInterface({ input: fs.createReadStream(settings.orders) });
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

module.exports = { settings, send, describe, reside };
