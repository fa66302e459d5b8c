// Calls one of the engine's functions in a process of its own, and prints the result.
import { ensureServer, ensureWorker, findTemporal } from '../../../src/runtime/embedded/index.js';

const engine = { ensureServer, ensureWorker, findTemporal };
const [name, options] = process.argv.slice(2);
console.log(JSON.stringify(await engine[name](JSON.parse(options))));
