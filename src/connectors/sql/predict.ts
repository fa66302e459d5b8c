import type { Column } from '../../domain/column.js';
import type { Answer, RowChange } from '../../domain/connector.js';
import { holds, isNoRow, pick, type Row, setField, storedIn } from '../../domain/value.js';
import { showValue } from '../../domain/words.js';
import { type Description, type Driver, type ForeignKey, quoteName } from './driver.js';
import { itemRefused } from './refused.js';
import type { Statements } from './statements.js';

const keysPerQuery = 1000;
const place: Column = { name: 'column1', kind: 'number', type: 'int', nullable: false, generated: false };

interface Prediction extends RowChange {
  stored: Row;
  problem?: string;
}

/** Works out what writes would store, by their columns' types and foreign keys. It only reads. */
export class Predictor {
  constructor(
    private readonly driver: Driver,
    private readonly table: Description,
    private readonly statements: Statements,
  ) {}

  async predict(changes: readonly RowChange[]): Promise<Answer<Row>[]> {
    const predictions: Prediction[] = changes.map((change) => ({ ...change, stored: {} }));
    const fields = [...new Set(changes.flatMap(({ values }) => Object.keys(values)))];
    for (const field of fields) await this.convert(predictions, field);
    const inserts = changes.some(({ row }) => isNoRow(row));
    for (const key of await this.driver.foreignKeys(this.table)) {
      // A parent in the same table may be made by an earlier write of the same run.
      const setsParent =
        key.quotedParent === this.table.quotedName && (inserts || key.to.some((field) => fields.includes(field)));
      if (!setsParent) await this.findParents(predictions, key);
    }
    return predictions.map(({ stored, problem }) =>
      problem === undefined ? { ok: true, value: stored } : { ok: false, refusal: itemRefused(problem).refusal },
    );
  }

  private async convert(predictions: Prediction[], field: string): Promise<void> {
    const setting = predictions.filter(({ values }) => Object.hasOwn(values, field));
    const groups = groupsOf(setting, ({ values }) => storedIn(values, field));
    const values = groups.map(({ shared }) => shared);
    const answers = await this.driver.convert(this.table, this.statements.column(field), values);
    for (const [index, answer] of answers.entries()) {
      for (const prediction of groups[index]?.members ?? []) {
        if (answer.ok) setField(prediction.stored, field, answer.value);
        else prediction.problem ??= `${field}: ${answer.refusal.cause}`;
      }
    }
  }

  /** A key that stays as it is, or that has a null in it, needs no parent. */
  private async findParents(predictions: Prediction[], key: ForeignKey): Promise<void> {
    const keyOf = ({ row, stored }: Prediction): Row => pick({ ...row, ...stored }, key.from);
    const referring = predictions.filter(
      (prediction) => prediction.problem === undefined && !holds(prediction.row, keyOf(prediction)),
    );
    const groups = groupsOf(referring, keyOf).filter(({ shared }) => !Object.values(shared).includes(null));
    while (groups.length > 0) {
      const some = groups.splice(0, keysPerQuery);
      const parameters: unknown[] = [];
      const rows = some.map(({ shared }, index) => [
        `${index}`,
        ...key.from.map((field) => this.statements.comparand(storedIn(shared, field), field, parameters)),
      ]);
      const given = this.table.rowsSql?.(rows) ?? `(values (${rows.join('), (')}))`;
      const equal = key.to.map((field, index) => `parent.${quoteName(field)} = given.column${index + 2}`);
      const parent = `select 1 from ${key.quotedParent} as parent where ${equal.join(' and ')}`;
      const sql = `from ${given} as given where not exists (${parent})`;
      for (const { column1 } of await this.driver.select({ columns: [place], sql, parameters })) {
        for (const prediction of some[Number(column1)]?.members ?? []) {
          const wanted = key.from.map((field) => showValue(storedIn(keyOf(prediction), field)));
          prediction.problem = `${key.from.join(', ')}: no row of ${key.parent} has ${key.to.join(', ')} = ${wanted.join(', ')}`;
        }
      }
    }
  }
}

/** The database is asked once for each distinct value. */
function groupsOf<T>(all: Prediction[], sharedBy: (one: Prediction) => T): { shared: T; members: Prediction[] }[] {
  const groups = new Map<string, { shared: T; members: Prediction[] }>();
  for (const member of all) {
    const shared = sharedBy(member);
    const text = JSON.stringify(shared);
    const group = groups.get(text) ?? { shared, members: [] };
    group.members.push(member);
    groups.set(text, group);
  }
  return [...groups.values()];
}
