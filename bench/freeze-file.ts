// Freezes one job's file as `holdpoint run` and a worker do between them, and prints this process's peak memory in kB.
// Temporal is left out: its several hundred megabytes would flatter the ratio.

import { dirname, join } from 'node:path';
import { pinFile } from '../src/commands/files.js';
import { watchConfig } from '../src/config/index.js';
import { Connections } from '../src/connectors/connections.js';
import { newRun } from '../src/domain/run/run.js';
import { define } from '../src/engine/select/define.js';
import { select } from '../src/engine/select/select.js';
import { Ledger } from '../src/ledger/ledger.js';

const [configFile = '', rows] = process.argv.slice(2);
const directory = dirname(configFile);
const config = watchConfig(configFile);
const ledger = await Ledger.open({ type: 'sqlite', file: join(directory, 'ledger.db') });
const connections = new Connections((name) => config().connection(name));
const { job, localFile } = await pinFile(
  { select: { file: 'changes.csv', key: 'id' }, update: { target: 'shop.orders', set: { address: '{{ address }}' } } },
  directory,
);
const { definition, revision } = await define({ ledger, connections, localFile }, job, {}, 'bench');
if (localFile) await ledger.files.add(localFile, Date.now());
await ledger.create(newRun('bench', 'Bench', job), definition, revision);
await select({ ledger, connections, heartbeat: async () => {} }, 'bench');
const { state, counts } = await ledger.read('bench').load();
if (state !== 'awaiting_approval' || counts.pending !== Number(rows)) {
  throw new Error(`The run is ${state}, with ${counts.pending} of ${rows} rows pending.`);
}
await Promise.all([connections.close(), ledger.close()]);
console.log(process.resourceUsage().maxRSS);
