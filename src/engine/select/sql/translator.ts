import type { Resources } from '../../../actions/attempt.js';
import { type Column, columnNamed } from '../../../domain/column.js';
import type { Table } from '../../../domain/connector.js';
import { isBadInput } from '../../../domain/errors.js';
import { type Definition, type QuerySource, type TableRef, tableLabel } from '../../../domain/run/definition.js';
import type { Frozen } from '../../../domain/run/frozen.js';
import type { Job } from '../../../domain/run/job.js';
import { type Assignment, isCalled, isDefault, type TableMention } from '../../../domain/sql/clauses.js';
import { asAssigned, mysqlCounterSql, postgresDefaultSql, quoted } from '../../../domain/sql/dialects.js';
import type { Queries } from '../../../domain/sql/queries.js';
import type { Script, Sql } from '../../../domain/sql/script.js';
import { is, isName, type Token } from '../../../domain/sql/tokens.js';
import { toText, type Value } from '../../../domain/value.js';

/** A pasted statement as a query and an ordinary action. */
export interface Translation {
  action: Partial<Job>;
  source: Pick<Definition['source'], 'table' | 'columns' | 'key'>;
  traits: Omit<QuerySource, 'connection' | 'identity'>;
  query: Sql;
  /** Takes the query's rows in order. Null for one that is no item. */
  toItem(values: Value[]): Frozen | null;
}

export interface Pasted {
  resources: Resources;
  via: string;
  queries: Queries;
  script: Script;
}

/** Writes SQL about the table that a statement changes. */
export class Translator {
  private constructor(
    private readonly pasted: Pasted,
    readonly mention: TableMention,
    readonly ref: TableRef,
    readonly table: Table,
  ) {}

  static async of(pasted: Pasted, mention: TableMention): Promise<Translator> {
    const { ref, table } = await pasted.resources.connections
      .resolve(`${pasted.via}.${mention.name}`)
      .catch((error: unknown) => Promise.reject(placed(pasted.script, mention.nameTokens[0], error)));
    return new Translator(pasted, mention, ref, table);
  }

  get label(): string {
    return tableLabel(this.ref);
  }

  /** What a row is found by, for its write and its undo. */
  key(): string[] {
    const { writable, whyNotWritable = 'is a view. Name its table', primaryKey } = this.table.shape;
    const isWhole = (fields: string[]): boolean =>
      this.ref.columns.every(({ name, nullable }) => !nullable || !fields.includes(name));
    const key = primaryKey.length > 0 ? primaryKey : this.table.wholeRows?.uniqueKeys.find(isWhole);
    if (key && writable) return key;
    const cause = writable
      ? `A table with no key is refused: ${this.label} has no primary key, by which a row could be found again for its undo`
      : `${this.label} ${whyNotWritable}`;
    throw this.pasted.script.fault(this.mention.nameTokens[0], cause);
  }

  column(token: Token): Column {
    try {
      return columnNamed(this.pasted.script.nameOf(token), this.ref.columns, this.label);
    } catch (error) {
      throw placed(this.pasted.script, token, error);
    }
  }

  quoted(name: string): string {
    return quoted(name, this.pasted.script.syntax);
  }

  /** A column of the table, as the statement's own FROM has it. */
  qualified(name: string): Sql {
    return [this.mention.qualifier, `.${this.quoted(name)}`];
  }

  private asAssigned(value: Sql, column: Column): Sql {
    return asAssigned[this.pasted.script.syntax](value, column);
  }

  /** The columns of a SET, each with the SQL for its new value. `key` may not be among them. */
  async assigned(assignments: readonly Assignment[], key: readonly string[]): Promise<Map<string, Sql>> {
    const { script, resources } = this.pasted;
    const values = new Map<string, Sql>();
    for (const assignment of assignments) {
      const column = this.column(assignment.column);
      const refuse = (cause: string): Error => script.fault(assignment.column, cause);
      if (key.includes(column.name)) {
        throw refuse(`A change of a key is refused: a row is found again by ${column.name} for its undo`);
      }
      if (values.has(column.name)) throw refuse(`${column.name} is set twice`);
      resources.connections.checkWritable(this.ref, [column.name]);
      const stale = script.syntax === 'mysql' && this.namedIn(assignment.tokens).find((name) => values.has(name));
      if (stale) {
        throw refuse(
          `MySQL would compute this from the new ${stale}, which is refused. Set ${stale} last, or repeat its expression`,
        );
      }
      const value = isDefault(assignment.tokens) ? await this.defaultOf(column) : assignment.value;
      values.set(column.name, this.asAssigned(value, column));
    }
    return values;
  }

  /** The table's columns that these tokens may read. A name in a subquery counts too, which errs on the safe side. */
  namedIn(tokens: readonly Token[]): string[] {
    const { script } = this.pasted;
    const isOwn = (token: Token | undefined): boolean => isCalled(script, this.mention, token);
    const readsWholeRow = (token: Token, at: number): boolean => {
      if (!isOwn(token) || this.mention.qualifier.includes(token)) return is(token, 'natural');
      if (is(tokens[at + 1], '.')) return is(tokens[at + 2], '*');
      return script.syntax === 'postgres' && !is(tokens[at - 1], 'from', 'join', '.');
    };
    const names = tokens.flatMap((token, at) =>
      isName(token) && (!is(tokens[at - 1], '.') || isOwn(tokens[at - 2])) ? script.nameOf(token).toLowerCase() : [],
    );
    const all = this.ref.columns.map(({ name }) => name);
    return tokens.some(readsWholeRow) ? all : all.filter((name) => names.includes(name.toLowerCase()));
  }

  /** As `asAssigned`, for the values of new rows. */
  async inserting(): Promise<(value: Sql, column: Column) => Sql> {
    const { script } = this.pasted;
    const [table = null, database = null] = this.mention.nameTokens
      .filter(isName)
      .map((token) => script.nameOf(token))
      .reverse();
    const counter = script.syntax === 'mysql' ? await this.lookUp(mysqlCounterSql, [database, table]) : null;
    return (value, column) =>
      column.name === counter ? ['nullif(', this.asAssigned(value, column), ', 0)'] : this.asAssigned(value, column);
  }

  private async defaultOf({ name }: Column): Promise<Sql> {
    if (this.pasted.script.syntax !== 'postgres') return ['default(', this.qualified(name), ')'];
    const table = this.mention.nameTokens.map(({ text }) => text).join('');
    return toText(await this.lookUp(postgresDefaultSql, [table, name]));
  }

  private async lookUp(sql: string, parameters: Value[]): Promise<Value> {
    const found: Value[][] = [];
    for await (const rows of this.pasted.queries.rows({ sql, parameters }, new AbortController().signal))
      found.push(...rows);
    return found[0]?.[0] ?? null;
  }
}

function placed(script: Script, token: Token | undefined, error: unknown): unknown {
  return isBadInput(error) ? script.fault(token, error.message) : error;
}
