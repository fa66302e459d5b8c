import { setTimeout as sleep } from 'node:timers/promises';
import type { Column } from '../../../domain/column.js';
import type { Answer, LockedRows } from '../../../domain/connector.js';
import { exactJsonText } from '../../../domain/effect/exact-json.js';
import { fieldOf, holds, pick, type Row, toText } from '../../../domain/value.js';
import type { Reply } from '../exchange.js';
import { isSuccess } from '../status.js';
import type { Collection, Fetched } from './collection.js';
import { type JsonRecord, jsonOf, rowOf, valueFrom } from './records.js';

interface Staged extends Fetched {
  key: string;
  url: URL;
  values: Row;
}

/** `If-Match` compares strongly, so a weak ETag would never match. */
export function isStrong(etag: string | undefined): etag is string {
  return etag !== undefined && etag !== '' && !/^W\//i.test(etag);
}

/** Stands in for a transaction: `write` only notes the change of one record, and `commit` sends it. */
export class RecordWrite implements LockedRows {
  readonly rows: (Row | null)[];
  readonly landsBy: number;
  /** A worker that thaws after this sends nothing, so whoever waits for `landsBy` need not fear it. */
  private readonly sendBy: number;
  private staged: Staged | null = null;

  constructor(
    private readonly collection: Collection,
    private readonly columns: readonly Column[],
    private readonly fetched: (Fetched | null)[],
  ) {
    const { settleMs } = collection.api.settings;
    this.rows = fetched.map((one) => one && rowOf(one.record, columns));
    this.landsBy = Date.now() + settleMs;
    this.sendBy = this.landsBy - settleMs / 2;
  }

  async write(keyRow: Row, values: Row): Promise<Answer<Row>> {
    const { collection } = this;
    if (this.staged) return collection.refuse('connection', 'a REST resource takes one write at a time');
    const key = toText(fieldOf(keyRow, collection.resource.key));
    const fetched = this.fetched.find((one) => one && collection.keyOf(one.record) === key);
    const url = collection.urlOf(key);
    if (!fetched || !url) return collection.refuse('item', 'the record is gone');
    this.staged = { ...fetched, key, url, values };
    const expected = Object.entries(values).map(([field, value]) => [field, valueFrom(jsonOf(value))]);
    return { ok: true, value: Object.fromEntries(expected) };
  }

  async commit(): Promise<Answer<Row | null>> {
    const { staged } = this;
    this.staged = null;
    if (!staged) return { ok: true, value: null };
    for (;;) {
      const sent = await this.send(staged);
      const answer = sent.ok ? await this.outcomeOf(staged, sent.value) : sent;
      const waitMs = answer.ok ? undefined : answer.refusal.retryAfterMs;
      // Starting over would spend a tight limit on the read each time, and never get to the write.
      if (waitMs === undefined || Date.now() + waitMs >= this.sendBy) return answer;
      await sleep(waitMs);
    }
  }

  async rollback(): Promise<void> {
    this.staged = null;
  }

  private send({ url, record, etag, values }: Staged): Promise<Answer<Reply>> {
    const { api, resource } = this.collection;
    const changes = Object.entries(values)
      .map(([field, value]) => [field, jsonOf(value)] as const)
      .filter(([field, json]) => json !== undefined || record.has(field));
    const removes = changes.some(([, json]) => json === undefined);
    const method = removes && resource.removeBy === 'PUT' ? 'PUT' : resource.method;
    const body: JsonRecord = new Map(method === 'PUT' ? record : []);
    for (const [field, json] of changes) {
      if (json === undefined && method === 'PUT') body.delete(field);
      else body.set(field, json ?? null);
    }
    return api.send(url, {
      method,
      headers: isStrong(etag) ? { 'if-match': etag } : {},
      json: exactJsonText(resource.wrap === undefined ? body : new Map([[resource.wrap, body]])),
      sendBy: this.sendBy,
    });
  }

  /** Throws unless the reply, or the record after it, proves what became of the write. */
  private async outcomeOf(staged: Staged, reply: Reply): Promise<Answer<Row>> {
    const { api } = this.collection;
    const { status } = reply;
    const cause = api.textOf(reply);
    if (status === 202) throw new Error(cause);
    if (isSuccess(reply)) return { ok: true, value: this.rowIn(staged, reply) ?? (await this.readBack(staged)) };
    if (status === 412) return api.refuse({ scope: 'item', temporary: true, cause });
    const refusal = api.refusalIn(reply);
    if (status >= 400 && status < 500 && status !== 408 && status !== 499) return api.refuse(refusal);
    // Any other status may come from a gateway, while the server behind it is still at work.
    const isOver = status < 400 || status === 500 || status === 501 || refusal.retryAfterMs !== undefined;
    const before = pick(rowOf(staged.record, this.columns), Object.keys(staged.values));
    if (!isOver || !holds(await this.readBack(staged), before)) throw new Error(cause);
    return api.refuse(status === 500 ? { scope: 'item', temporary: true, cause } : refusal);
  }

  /** The reply is better than a later read, which might show someone else's edit as ours. */
  private rowIn({ key, values }: Staged, reply: Reply): Row | null {
    const record = this.collection.recordIn(reply);
    if (!record || this.collection.keyOf(record) !== key) return null;
    return Object.keys(values).every((field) => record.has(field)) ? rowOf(record, this.columns) : null;
  }

  private async readBack({ key }: Staged): Promise<Row> {
    const fetched = this.collection.orThrow(await this.collection.fetch(key, { waits: true, urgent: true }));
    if (!fetched) throw new Error('the record cannot be read after the write');
    return rowOf(fetched.record, this.columns);
  }
}
