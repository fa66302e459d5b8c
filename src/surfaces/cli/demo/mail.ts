import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { z } from 'zod';
import type { Client, RunView } from '../../../client.js';
import type { Job } from '../../../domain/run/job.js';
import { engineStatus } from '../../../runtime/embedded/index.js';
import { tableLines } from '../../present/text.js';
import { bodyLines, journalLines } from '../render.js';
import { createSampleShop } from '../sample-shop.js';
import { steer } from '../steer.js';
import { chooseFirst, type Scene, type Stage } from './stage.js';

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

const mailSchema = z.object({ To: z.string(), Metadata: z.record(z.string(), z.string()) });

export interface MailService {
  url: string;
  /** The recipient of each mail that it has accepted. */
  inbox(): string[];
  close(): void;
}

/**
 * A mail service on this machine that speaks as much of Postmark's protocol as the demo needs, and delivers nothing.
 * `onAccepted` runs between accepting a mail and answering.
 */
export async function startMailService(onAccepted: (to: string) => void): Promise<MailService> {
  const mails: (z.infer<typeof mailSchema> & { MessageID: string })[] = [];
  const server = createServer(async (request, response) => {
    const answer = (body: unknown): void => {
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    };
    if (request.method !== 'POST') return answer({ Messages: mails });
    const mail = mailSchema.safeParse(await json(request).catch(() => null));
    if (!mail.success) return void response.writeHead(422).end();
    const MessageID = `mail-${mails.length + 1}`;
    mails.push({ ...mail.data, MessageID });
    onAccepted(mail.data.To);
    answer({ ErrorCode: 0, MessageID });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    inbox: () => mails.map((mail) => mail.To),
    close: () => void server.close().closeAllConnections(),
  };
}
