import { sql } from 'kysely';
import { hashOf } from '../domain/digest.js';
import { type Json, jsonSchema } from '../domain/json.js';
import { type Destination, type Subject, type Subscription, subjectSchema } from '../domain/subscription.js';
import { parsed } from './rows.js';
import { type Db, insertIfNew, type Tables } from './tables.js';

export interface SubscriptionFilter {
  subject?: Subject;
  /** The destination's kind. */
  kind?: string;
  /** Only those with events still to deliver. */
  behind?: boolean;
}

export function subscriptionId(subject: Subject, { kind, address }: Destination): string {
  return hashOf([subject.kind, subject.id, kind, address]).slice(0, 32);
}

/** Who is told of which subject's events, and how far each has got. */
export class Subscriptions {
  constructor(private readonly db: Db) {}

  /** The same subject and destination again change nothing. */
  async add(subject: Subject, destination: Destination, cursor: number): Promise<Subscription> {
    const id = subscriptionId(subject, destination);
    await insertIfNew(this.db, 'subscriptions', {
      id,
      subject_kind: subject.kind,
      subject_id: subject.id,
      kind: destination.kind,
      address: JSON.stringify(destination.address),
      delivered: cursor,
      memo: 'null',
    });
    return this.get(id);
  }

  async get(id: string): Promise<Subscription> {
    return from(await this.db.selectFrom('subscriptions').selectAll().where('id', '=', id).executeTakeFirstOrThrow());
  }

  async list({ subject, kind, behind }: SubscriptionFilter): Promise<Subscription[]> {
    let query = this.db.selectFrom('subscriptions').selectAll();
    if (subject) query = query.where('subject_kind', '=', subject.kind).where('subject_id', '=', subject.id);
    if (kind !== undefined) query = query.where('kind', '=', kind);
    if (behind) {
      query = query.where(
        sql<boolean>`case subject_kind
          when 'run' then exists (select 1 from events where run_id = subject_id and number > delivered)
          else exists (select 1 from plan_events where plan_id = subject_id and number > delivered) end`,
      );
    }
    return (await query.orderBy('id').execute()).map(from);
  }

  /** Never moves back, so an attempt that returns late repeats nothing. */
  async advance(id: string, cursor: number): Promise<void> {
    const update = this.db.updateTable('subscriptions').set({ delivered: cursor });
    await update.where('id', '=', id).where('delivered', '<', cursor).execute();
  }

  async remember(id: string, memo: Json): Promise<void> {
    const update = this.db.updateTable('subscriptions').set({ memo: JSON.stringify(memo) });
    await update.where('id', '=', id).execute();
  }
}

function from(row: Tables['subscriptions']): Subscription {
  return {
    id: row.id,
    subject: subjectSchema.parse({ kind: row.subject_kind, id: row.subject_id }),
    destination: { kind: row.kind, address: parsed(jsonSchema, row.address) },
    cursor: row.delivered,
    memo: parsed(jsonSchema, row.memo),
  };
}
