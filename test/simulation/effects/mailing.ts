import type { Column } from '../../../src/domain/column.js';
import type { Job } from '../../../src/domain/run/job.js';
import type { Random } from '../random.js';
import type { Words } from '../scenario.js';

// Jobs and messages, with their meaning in plain code for the oracle.

export type Customer = { id: number; email: string | null };

export const columns: Column[] = [
  { name: 'id', kind: 'number', type: 'number', nullable: false, generated: false },
  { name: 'email', kind: 'text', type: 'text', nullable: true, generated: false },
];

/** Some share an address, which makes duplicates within a run, and some have none. */
export function randomCustomers(random: Random, size: number): Customer[] {
  return Array.from({ length: size }, (_, index) => {
    const mailbox = random.chance(0.15) ? random.between(1, size) : index + 1;
    return { id: index + 1, email: random.chance(0.04) ? null : `customer${mailbox}@example.com` };
  });
}

export interface Mailing {
  firstId: number;
  subject: string;
  once: boolean;
  pace: Job['pace'];
}

export function randomMailing(random: Random, once: boolean): Mailing {
  return {
    firstId: random.pick([1, 1, 1, 2]),
    subject: random.chance(once ? 0.5 : 0.1) ? 'Our new address' : 'We have moved',
    once,
    pace: {
      ...(random.chance(0.1) && { perSecond: 5 }),
      ...(random.chance(0.4) && { concurrency: random.pick([2, 3, 6]) }),
      ...(random.chance(0.05) && { slice: 3 }),
    },
  };
}

export function jobFor({ firstId, subject, once, pace }: Mailing): Job {
  return {
    select: { from: 'shop.customers', where: `id >= ${firstId}` },
    send: { via: 'mail', to: '{{ email }}', subject, text: 'Come and see us.' },
    ...(once && { once: 'moved-{{ email }}' }),
    pace,
  };
}

/** Equal for two mails of which the recipient should get one. */
export function pendingEventsFor({ subject, once }: Mailing, { email }: Customer): string {
  return `${once ? 'the news' : `"${subject}"`} to ${email}`;
}

export function randomMessage(random: Random): Words {
  const exclude = `id = ${random.between(1, 4)}`;
  return random.pick<Words>([
    { text: 'stop!' },
    { text: 'stop!' },
    { text: `exclude ${exclude}` },
    { text: `exclude ${exclude}`, correction: { exclude } },
    { text: 'undo', correction: { excludeAll: true, undo: true } },
  ]);
}

export function idsExcludedBy(messages: readonly Words[]): string[] {
  return messages.flatMap(({ text }) => /^exclude id = (\d+)$/.exec(text)?.[1] ?? []);
}
