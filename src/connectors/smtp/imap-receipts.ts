import { ImapFlow } from 'imapflow';
import { messageOf } from '../../domain/errors.js';
import { timeoutError } from '../refusals.js';
import type { ImapReceipts } from './config.js';

const startTls = { implicit: undefined, offered: undefined, required: true, none: false };

export async function isInMailbox(receipts: ImapReceipts, timeoutMs: number, messageId: string): Promise<boolean> {
  const { host, port, security, tls, login } = receipts;
  const client = new ImapFlow({
    host,
    port,
    secure: security === 'implicit',
    doSTARTTLS: startTls[security],
    tls,
    auth: { user: login?.user ?? '', pass: login?.password ?? '' },
    logger: false,
    disableAutoIdle: true,
  });
  let timer: NodeJS.Timeout | undefined;
  const broken = new Promise<never>((_, reject) => {
    client.on('error', reject);
    timer = setTimeout(() => reject(timeoutError(timeoutMs)), timeoutMs);
  });
  try {
    return await Promise.race([broken, search(client, receipts.mailbox, messageId)]);
  } catch (error) {
    throw new Error(`${receipts.identity}: ${(error as { responseText?: string }).responseText ?? messageOf(error)}`);
  } finally {
    clearTimeout(timer);
    client.close();
  }
}

async function search(client: ImapFlow, mailbox: string | null, messageId: string): Promise<boolean> {
  await client.connect();
  const path = mailbox ?? (await client.list()).find(({ specialUse }) => specialUse === '\\Sent')?.path;
  if (path === undefined) throw new Error('no mailbox is marked as Sent; name one with `mailbox`');
  await client.mailboxOpen(path, { readOnly: true });
  const uids = await client.search({ header: { 'message-id': messageId } }, { uid: true });
  if (!Array.isArray(uids)) throw new Error('the search failed');
  // The search matches substrings, and ignores case.
  const candidates = uids.length === 0 ? [] : await client.fetchAll(uids, { envelope: true }, { uid: true });
  return candidates.some(({ envelope }) => envelope?.messageId?.trim() === messageId);
}
