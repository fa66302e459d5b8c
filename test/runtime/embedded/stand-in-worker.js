// Stands in for `holdpoint worker --config FILE`. The file says how to behave.
import { readFileSync } from 'node:fs';

const behaviour = readFileSync(process.argv[4], 'utf8');
if (behaviour === 'crash') throw new Error('The connection "shop" has no file.');

process.on('SIGTERM', () => {
  console.log('Asked to stop');
  if (behaviour !== 'stubborn') process.exit(0);
});
console.log('Starting');
let ready = false;
setInterval(() => {
  if (readFileSync(process.argv[4], 'utf8') === 'hesitate' || ready) return;
  ready = true;
  console.log('Worker ready');
}, 20);
