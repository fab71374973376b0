// What the three reporters share. Each event is one line of JSON, written at once so that it survives a crash.
'use strict';
const fs = require('node:fs');
const settings = require('./settings.json');

let pipe;

function send(event, fields) {
  pipe ??= fs.openSync(settings.events, 'a');
  fs.appendFileSync(pipe, `${JSON.stringify({ event, ...fields })}\n`);
}

function describe(errors) {
  const texts = (errors ?? []).map((error) => {
    const { message = '', stack = '', value } = typeof error === 'string' ? { message: error } : (error ?? {});
    return String(stack).includes(message) && stack ? stack : [message, stack, value].filter(Boolean).join('\n');
  });
  return texts.join('\n').slice(0, settings.longestMessage);
}

module.exports = { settings, send, describe };
