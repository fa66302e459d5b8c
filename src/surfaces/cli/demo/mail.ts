import { join } from 'node:path';
import type { Client, RunView } from '../../../client.js';
import type { Job } from '../../../domain/run/job.js';
import { engineStatus } from '../../../runtime/embedded/index.js';
import { tableLines } from '../../present/text.js';
import { bodyLines, journalLines } from '../render.js';
import { createSampleShop } from '../sample-shop.js';
import { steer } from '../steer.js';
import { startMailService } from './mail-service.js';
import { chooseFirst } from './script.js';
import type { Scene, Stage } from './stage.js';

const id = 'order-news';
const victim = 'Globex';

const job: Job = {
  title: 'Tell customers about their open orders',
  select: { from: 'shop.orders', where: "status = 'open'", groupBy: 'customer' },
  send: {
    via: 'mail',
    to: 'orders@{{ customer | downcase }}.example',
    subject: 'Your open orders',
    text: '{{ items.size }} orders are on their way.',
  },
};

export const mail: Scene = {
  name: 'mail',
  summary: 'the worker is killed in the middle of a mail, and a receipt settles it',
  async play(stage) {
    stage.narrate(
      'Three customers get one mail each, through a stand-in for a mail service on this machine.',
      `Once that has accepted the mail to ${victim}, and before it answers, the demo kills the worker.`,
    );
    createSampleShop(join(stage.directory, 'shop.db'));
    const service = await startMailService((to) => {
      const { worker } = engineStatus(join(stage.directory, '.holdpoint'));
      if (!worker || !to.includes(victim.toLowerCase())) return;
      process.kill(worker.pid, 'SIGKILL');
      stage.narrate(`kill -9 ${worker.pid}: the worker is dead, and nobody has heard whether that mail went out.`);
    });
    try {
      const client = await stage.open(configFor(service.url), { backgroundWorker: true });
      const view = await approveAndWait(stage, client, await client.run(job, { id }));
      stage.narrate(`The journal of the mail to ${victim}:`);
      stage.show(...journalLines(await client.journal(id, victim)));
      stage.narrate('Counted at the mail service:');
      stage.show(...countLines(service.inbox()));
      return view;
    } finally {
      service.close();
    }
  },
};

export function configFor(url: string): string {
  return `connections:
  shop: { type: sqlite, file: shop.db }
  mail: { type: postmark, url: "${url}", apiKey: stand-in-key, from: shop@example.test }
timing: { heartbeatTimeout: 3s }
`;
}

async function approveAndWait(stage: Stage, client: Client, preview: RunView): Promise<RunView> {
  if (stage.interactive) return steer(client, preview);
  await chooseFirst(stage, client, preview);
  const view = await client.wait(id);
  stage.show(...bodyLines(view));
  return view;
}

export function countLines(inbox: string[]): string[] {
  const rows = [...new Set(inbox)].map((to) => [String(inbox.filter((other) => other === to).length), to]);
  return tableLines([['MAILS', 'RECIPIENT'], ...rows]);
}
