import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { connect } from '../../src/index.js';
import { startHttpApi } from '../support/http-api.js';
import { startMailpit } from '../support/mailpit.js';
import { startPostgres } from '../support/postgres.js';
import { startSmtpProxy } from '../support/smtp-proxy.js';
import { Shop } from './shop.js';
import { startTemporalOnFile } from './temporal.js';
import { Workers } from './workers.js';

export type Stage = Awaited<ReturnType<typeof setUpStage>>;
export type Closer = () => unknown;

/** Starts every server, and adds to `closers` what stops it. The workers are left to the caller to start. */
export async function setUpStage(closers: Closer[]) {
  const kept = async <T extends { stop(): unknown }>(starting: Promise<T> | T) => {
    const part = await starting;
    closers.push(() => part.stop());
    return part;
  };
  const starting = [
    kept(startTemporalOnFile()),
    kept(startPostgres()),
    kept(startPostgres({ more: ['track_commit_timestamp=on'] })),
    kept(startMailpit()),
    kept(startHttpApi({ keptFor: '24h' })),
  ] as const;
  // If one fails, the others must still get their closers.
  await Promise.allSettled(starting);
  const [temporal, ledger, target, mailpit, api] = await Promise.all(starting);
  const providers = {
    receipts: await kept(startSmtpProxy(mailpit)),
    blind: await kept(startSmtpProxy(mailpit, { receipts: false })),
    api,
  };

  const directory = mkdtempSync(join(tmpdir(), 'holdpoint-chaos-'));
  closers.push(() => rmSync(directory, { recursive: true, force: true }));
  const config = join(directory, 'holdpoint.yaml');
  const outlets = Object.entries(providers).map(([name, { connection }]) => [name, connection]);
  const settings = {
    connections: { shop: { type: 'postgres', url: target.url }, ...Object.fromEntries(outlets) },
    ledger: ledger.url,
    temporal: { address: temporal.address },
    timing: { heartbeatTimeout: '1s', retryInterval: '200ms', receiptWaits: ['200ms'] },
  };
  writeFileSync(config, stringify(settings));

  const client = await connect({ config, actor: 'operator', onNotice: () => {} });
  closers.push(() => client.close());
  const shop = await kept(Shop.open(target.url));
  const workers = await kept(new Workers());
  return { temporal, ledger, target, mailpit, providers, config, client, shop, workers };
}
