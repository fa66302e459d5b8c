import { DefaultLogger, makeTelemetryFilterString, Runtime } from '@temporalio/worker';
import { startWorker } from '../../src/worker.js';
import './project-hold.js';

const [config] = process.argv.slice(2);
// However the test process ends, this one follows it.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
Runtime.install({
  logger: new DefaultLogger('ERROR'),
  telemetryOptions: { logging: { filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }), forward: {} } },
});
const worker = await startWorker({ config });
process.on('message', () => worker.stop().finally(() => process.disconnect()));
process.send?.('ready');
