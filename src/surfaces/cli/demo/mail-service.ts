import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { z } from 'zod';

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
