import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { watchConfig } from '../../../src/config/index.js';
import { Connections } from '../../../src/connectors/connections.js';
import { newRun } from '../../../src/domain/run/run.js';
import { define } from '../../../src/engine/select/define.js';
import { select } from '../../../src/engine/select/select.js';
import { Ledger } from '../../../src/ledger/ledger.js';
import { copies, useDesk } from './desk.js';

const desk = useDesk();

it('goes on after the last frozen row when a worker dies halfway', async () => {
  const ids = Array.from({ length: 1200 }, (_, index) => index + 1);
  const content = `Title\nid,city\n${ids.map((id) => `${id},"Two\nlines"\n\n`).join('')}`;
  const { id: upload } = await desk.client().upload('cities.csv', Buffer.from(content));
  const config = watchConfig(join(desk.directory, 'holdpoint.yaml'));
  const ledger = await Ledger.open(config().ledger());
  const connections = new Connections((name) => config().connection(name));
  onTestFinished(async () => void (await Promise.all([ledger.close(), connections.close()])));
  const job = { select: { upload }, update: { target: 'shop.items', set: copies('city') } };
  const { definition, revision } = await define({ ledger, connections }, job, {}, 'ana');
  await ledger.create(newRun('cities', 'Cities', job), definition, revision);

  let pages = 0;
  const dieAtSecondPage = async () => {
    if (++pages === 2) throw new Error('killed');
  };
  await expect(select({ ledger, connections, heartbeat: dieAtSecondPage }, 'cities')).rejects.toThrow('killed');
  expect(await desk.client().itemPage('cities', { after: 999 })).toMatchObject({ items: [{ key: '1000' }] });
  await select({ ledger, connections, heartbeat: async () => {} }, 'cities');
  const keys: number[] = [];
  for await (const { key } of desk.client().items('cities')) keys.push(Number(key));
  expect(keys).toEqual(ids);
});
