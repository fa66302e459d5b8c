import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { loadConfig } from '../../../src/config/index.js';
import { noCounts } from '../../../src/domain/run/item.js';
import type { LedgerSettings } from '../../../src/ledger/ledger.js';
import { openLog } from '../../../src/runtime/monitoring/log.js';
import { Metrics } from '../../../src/runtime/monitoring/metrics.js';
import { refusal, save } from '../../config/files.js';
import { dialects, emptyPlace, open } from '../../ledger/ledgers.js';
import { addRun, message } from '../../ledger/runs.js';

async function scrape(place: LedgerSettings): Promise<string[]> {
  const metrics = new Metrics(place);
  onTestFinished(() => metrics.close());
  return (await metrics.text()).split('\n');
}

afterEach(() => void vi.useRealTimers());

describe.each(dialects)('the metrics of a ledger on %s', (dialect) => {
  it('count runs and items, and tell how long people and messages wait', async () => {
    let now = Date.now();
    const place = await emptyPlace(dialect);
    const ledger = await open(place, () => now);
    const title = '\u0000 "counts":{"done":99} "answered":7';
    await addRun(ledger, 'ended', [], { state: 'completed', counts: { ...noCounts(), done: 5 } });
    await addRun(ledger, 'query', [], { state: 'completed', isQuery: true, counts: { ...noCounts(), done: 100 } });
    now += 10_000;
    await addRun(ledger, 'asks', [], {
      title,
      state: 'needs_decision',
      counts: { ...noCounts(), done: 2, unknown: 3 },
    });
    await addRun(ledger, 'told', [], { title });
    now += 10_000;
    await ledger.storeMessage('told', message('first'));
    now += 10_000;
    await ledger.storeMessage('told', message('second'));
    vi.useFakeTimers({ toFake: ['Date'], now: now + 5000 });
    expect(await scrape(place)).toEqual(
      expect.arrayContaining([
        'holdpoint_ledger_up 1',
        'holdpoint_runs{state="completed"} 1',
        'holdpoint_runs{state="pausing"} 1',
        'holdpoint_runs{state="blocked"} 0',
        'holdpoint_plans{state="running"} 0',
        'holdpoint_items{state="done"} 7',
        'holdpoint_unknown_items 3',
        'holdpoint_oldest_waiting_run_seconds 25',
        'holdpoint_oldest_unanswered_message_seconds 15',
      ]),
    );
  });
});

it('still measures the process when the ledger cannot be read', async () => {
  const lines = await scrape({ type: 'sqlite', file: save('ledger.db', 'This is no database. '.repeat(100)) });
  expect(lines.filter((line) => line.startsWith('holdpoint_'))).toEqual(['holdpoint_ledger_up 0']);
  expect(lines).toContainEqual(expect.stringMatching(/^process_cpu_seconds_total /));
});

it('serves no metrics unless a port is named, and refuses settings that are none', () => {
  const load = (text: string) => loadConfig(save('holdpoint.yaml', text), {});
  expect(load('log: {}').metrics()).toBeNull();
  expect(load('metrics: { port: 9464 }').metrics(9465)).toEqual({ host: '127.0.0.1', port: 9465 });
  expect(refusal(() => load('metrics: { port: 70000 }').metrics())).toContain('metrics.port: must be a port');
  expect(refusal(() => load('log: { level: loud }'))).toContain('log.level');
});

it('logs readable lines for a person, from the chosen level up', async () => {
  const lines: string[] = [];
  const log = await openLog({ level: 'warn', format: 'text' }, (line) => lines.push(line));
  log.info('Starting');
  log.warn({ event: 'run_state', runId: 'move', total: 3 }, 'Run changed state');
  expect(lines).toEqual([expect.stringMatching(/^\d\d:\d\d:\d\d WARN {2}Run changed state runId="move" total=3$/)]);
});
