import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { badInput, messageOf } from '../../domain/errors.js';
import { createSampleShop, newAddress } from './sample-shop.js';

const shopFile = 'sample-shop.db';

const starterConfig = `# Jobs reach only what is named here. After an edit, \`holdpoint doctor\` tries each connection.
connections:
  shop: { type: sqlite, file: ${shopFile}, sql: true } # with \`sql\`, jobs may bring SQL of their own

  # Your own database. \`tables\` and \`writable\` are optional guards, and so is \`readOnly: true\`.
  # erp: { type: postgres, url: "\${ERP_URL}", tables: [sales.orders], writable: [address] }
  # crm: { type: mysql, url: "\${CRM_URL}" }

# By default the ledger and Temporal are local, in .holdpoint/. For a team, or for CI:
# ledger: "\${LEDGER_URL}"
# temporal: { address: "temporal.internal:7233", namespace: default }
`;

const starterJob = `title: New delivery address
select:
  from: shop.orders # connection.table
  where: "customer = 'ACME' and shipped_at is null"
update:
  set:
    address: ${newAddress}
    # price: "{{ price | times: 1.1 | round: 2 }}"
expect: { max: 500 } # with more rows than this, the run fails before any write
pace: { perSecond: 4 } # slow enough to try an interruption; leave it out for full speed
`;

export interface Starter {
  job: string;
  created: string[];
  /** Files that were there already. */
  kept: string[];
}

/** Writes those of the starter files that are missing. */
export function writeStarter(configFile: string): Starter {
  const directory = dirname(configFile);
  const starter: Starter = { job: join(directory, 'job.yaml'), created: [], kept: [] };
  const place = (file: string, create: (file: string) => void): void => {
    if (existsSync(file)) return void starter.kept.push(file);
    try {
      mkdirSync(directory, { recursive: true });
      create(file);
    } catch (error) {
      throw badInput(`${file} cannot be written: ${messageOf(error)}.`);
    }
    starter.created.push(file);
  };
  const text = (content: string) => (file: string) => writeFileSync(file, content, { flag: 'wx' });

  place(configFile, text(starterConfig));
  // Only the starter config names the sample shop.
  if (starter.created.includes(configFile)) place(join(directory, shopFile), createSampleShop);
  place(starter.job, text(starterJob));
  return starter;
}
