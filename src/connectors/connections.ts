import { type ConnectionSettings, type EffectSettings, isSql, type SqlSettings } from '../config/connections/index.js';
import type { Column } from '../domain/column.js';
import type { Database, Table } from '../domain/connector.js';
import type { Effect } from '../domain/effect/effect.js';
import { badInput, isBadInput } from '../domain/errors.js';
import type { RateLimits } from '../domain/rate-limit.js';
import { type TableRef, tableLabel } from '../domain/run/definition.js';
import { counted, shorten } from '../domain/words.js';
import { describeEffect, openEffect } from './effects.js';
import type { HttpSettings } from './http/config.js';
import { RestDatabase, resourceIdentity } from './http/rest/index.js';
import { Meter, withMeteredReads } from './meter.js';
import { openDatabase } from './sql/index.js';

type TableSettings = SqlSettings | HttpSettings;

function identityOf(settings: TableSettings, table: string): string {
  return isSql(settings) ? settings.identity : resourceIdentity(settings, table);
}

/** A run follows its connection to no other address: a restored copy of a database would pass for the original. */
function withOneLoopback(identity: string): string {
  return identity.replace(/^(https?:\/\/)?(127\.0\.0\.1|\[::1\])(?=[:/])/, '$1localhost');
}

function withTables(settings: ConnectionSettings): TableSettings | null {
  return isSql(settings) || (settings.type === 'http' && Object.keys(settings.resources).length > 0) ? settings : null;
}

export interface ConnectionOptions {
  open?: (settings: SqlSettings) => Database;
  /** Without it, no request is counted against a rate limit. */
  limits?: RateLimits;
}

/** The only way from a job to the outside. It applies the guards that the config has at the time of each call. */
export class Connections {
  private readonly settingsOf: (name: string) => ConnectionSettings;
  private readonly open: (settings: SqlSettings) => Database;
  private readonly databases = new Map<string, Database>();
  private readonly effects = new Map<string, Effect>();
  private readonly meters = new Map<string, Meter>();
  private readonly limits: RateLimits | undefined;

  constructor(
    settingsOf: (name: string) => ConnectionSettings,
    { open = openDatabase, limits }: ConnectionOptions = {},
  ) {
    this.settingsOf = settingsOf;
    this.open = open;
    this.limits = limits;
  }

  /** Looks up `connection.table` as a job names it. */
  async resolve(name: string): Promise<{ ref: TableRef; table: Table }> {
    const dot = name.indexOf('.');
    const settings = this.tableSettings(name.slice(0, dot));
    const table = await this.permitted(settings, name.slice(dot + 1));
    const { columns, name: tableName } = table.shape;
    const ref = { connection: settings.name, identity: identityOf(settings, tableName), name: tableName, columns };
    return { ref: isSql(settings) ? ref : { ...ref, rest: true }, table };
  }

  async table(ref: TableRef): Promise<Table> {
    const settings = this.tableSettings(ref.connection);
    const identity = identityOf(settings, ref.name);
    if (withOneLoopback(identity) !== withOneLoopback(ref.identity)) {
      throw badInput(
        `The connection ${ref.connection} now points at ${identity}, but this run was made for ${ref.identity}. Point it back.`,
      );
    }
    return this.permitted(settings, ref.name, ref.columns);
  }

  checkWritable(ref: TableRef, fields: readonly string[]): void {
    const { readOnly, writable, name } = this.tableSettings(ref.connection);
    if (readOnly) throw badInput(`The connection ${name} is readOnly, so ${tableLabel(ref)} cannot be changed.`);
    if (!writable) return;
    const spellings = (field: string): string[] => [
      field,
      `${ref.name}.${field}`,
      `${ref.name.split('.').at(-1)}.${field}`,
    ];
    const barred = fields.find((field) => !spellings(field).some((spelling) => writable.includes(spelling)));
    if (barred !== undefined) {
      throw badInput(
        `The connection ${name} does not list ${barred} as writable. It lists: ${writable.join(', ') || 'none'}.`,
      );
    }
  }

  async tableNames(connection: string): Promise<string[]> {
    const settings = this.tableSettings(connection);
    const names = await this.database(settings).tableNames();
    return settings.tables ?? names;
  }

  async effect(name: string, kind: 'send' | 'request'): Promise<Effect> {
    const settings = this.settingsOf(name);
    if (isSql(settings) || (settings.type === 'http') !== (kind === 'request')) {
      const types = kind === 'send' ? 'smtp, resend or postmark' : 'http';
      throw badInput(`The connection ${name} has the type ${settings.type}, but \`${kind}\` needs ${types}.`);
    }
    if (settings.type === 'http' && settings.readOnly) {
      throw badInput(`The connection ${name} is readOnly, so no \`request\` can go through it.`);
    }
    return this.provider(settings);
  }

  /** Names the endpoint, with no secret in it. A new password or key leaves it as it is. */
  effectIdentity(name: string): string {
    return this.settingsOf(name).identity;
  }

  meter(name: string): Meter {
    return this.meterFor(this.settingsOf(name));
  }

  /** Tries a connection of any type, receipts included, without changing anything. Says what it found. */
  async checkConnection(name: string): Promise<string> {
    const settings = this.settingsOf(name);
    if (settings.type === 'http' && withTables(settings)) return this.checkResources(settings);
    if (!isSql(settings)) return describeEffect(settings, await this.provider(settings));
    const tables = await this.tableNames(name);
    for (const table of settings.tables ?? []) await this.permitted(settings, table);
    return `${counted(tables.length, 'table')}${settings.readOnly ? ', read-only' : ''}: ${shorten(tables.join(', '), 200)}`;
  }

  async close(): Promise<void> {
    // An effect holds no socket between its calls.
    this.effects.clear();
    await Promise.all([...this.databases.values()].map((database) => database.close()));
    this.databases.clear();
  }

  private async checkResources(settings: HttpSettings): Promise<string> {
    if (settings.check !== null || settings.receipts) await describeEffect(settings, await this.provider(settings));
    const names = await this.tableNames(settings.name);
    for (const name of names) {
      // Declared fields need no request, so the first rows are read.
      const table = await this.permitted(settings, name);
      for await (const _rows of table.list?.(null) ?? []) break;
    }
    const found = `${counted(names.length, 'resource')}${settings.readOnly ? ', read-only' : ''}`;
    return `${settings.identity}, ${found}: ${shorten(names.join(', '), 200)}`;
  }

  private tableSettings(name: string): TableSettings {
    const settings = this.settingsOf(name);
    const tables = withTables(settings);
    if (tables) return tables;
    if (settings.type === 'http')
      throw badInput(`The connection ${name} declares no \`resources\`, so it has no tables.`);
    throw badInput(`The connection ${name} has the type ${settings.type}, so it has no tables.`);
  }

  private async provider(settings: EffectSettings): Promise<Effect> {
    const key = JSON.stringify(settings);
    const effect =
      this.effects.get(key) ?? withMeteredReads(await openEffect(settings), settings, this.meterFor(settings));
    this.effects.set(key, effect);
    return effect;
  }

  private meterFor(settings: ConnectionSettings): Meter {
    const key = JSON.stringify([settings.name, settings.identity, settings.perSecond]);
    const meter = this.meters.get(key) ?? new Meter(settings, this.limits);
    this.meters.set(key, meter);
    return meter;
  }

  private async permitted(settings: TableSettings, name: string, columns?: Column[]): Promise<Table> {
    const database = this.database(settings);
    const { tables } = settings;
    if (!tables || tables.includes(name)) return database.table(name, columns);
    const ifExists = (candidate: string): Promise<Table | null> =>
      database.table(candidate, isSql(settings) ? undefined : []).catch((error: unknown) => {
        if (isBadInput(error)) return null;
        throw error;
      });
    // One table has several spellings, so compare what the database makes of each.
    const table = await ifExists(name);
    for (const allowed of table ? tables : []) {
      if (table && (await ifExists(allowed))?.shape.name === table.shape.name) {
        return isSql(settings) ? table : database.table(name, columns);
      }
    }
    throw badInput(
      `The connection ${settings.name} does not list the table ${name}. It lists: ${tables.join(', ') || 'none'}.`,
    );
  }

  private database(settings: TableSettings): Database {
    const key = JSON.stringify(settings);
    const database =
      this.databases.get(key) ??
      (isSql(settings) ? this.open(settings) : new RestDatabase(settings, this.meterFor(settings)));
    this.databases.set(key, database);
    return database;
  }
}
