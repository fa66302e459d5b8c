import type { Column } from '../../domain/column.js';
import { isBytes } from '../../domain/condition/order.js';
import type { Answer } from '../../domain/connector.js';
import { toText, type Value } from '../../domain/value.js';
import type { Description } from '../sql/driver.js';
import { answer } from '../sql/refused.js';
import { bytesSql, collatedSql, rowsSql, textSql } from './literals.js';
import type { Server } from './server.js';
import type { Session } from './session.js';
import { fromUtc, isZero, parseTime } from './times.js';
import { holdsTime, typeOf } from './types.js';
import { assignedSql, hexOf, isEnumError, isRaw, unfit } from './write.js';

const mostBytes: Record<string, number> = { tiny: 2 ** 8 - 1, '': 2 ** 16 - 1, medium: 2 ** 24 - 1 };
const timeOfDay = /^-?(\d+ )?([0-7]?\d?\d|8[0-2]\d|83[0-8])(:[0-5]?\d){1,2}(\.\d+)?$|^-?\d{1,7}(\.\d+)?$/;

/** Our sessions can store what older settings have left in a table, so that an undo can. A new value follows today's. */
export function checkNew(value: Value, column: Column, { modes }: Server): void {
  const flaw = holdsTime(typeOf(column)) ? parseTime(toText(value))?.flaw : undefined;
  const isBarred =
    (flaw === 'zero' && modes.includes('NO_ZERO_DATE')) ||
    (flaw === 'zero part' && modes.includes('NO_ZERO_IN_DATE')) ||
    (flaw === 'invalid' && !modes.includes('ALLOW_INVALID_DATES'));
  if (isBarred || isEnumError(value, column)) throw unfit(value, column);
}

/** Casts stand in for an assignment, which only a table could take. */
export async function convertValues(
  session: Session,
  table: Description,
  column: Column,
  values: Value[],
): Promise<Answer<Value>[]> {
  const cast = (value: Value): Promise<Answer<string>> =>
    answer(async () => {
      table.checkNew?.(value, column);
      return value === null ? 'null' : storedSql(value, column, session.server);
    });
  const casts = await Promise.all(values.map(cast));
  const stored = await evaluate(
    session,
    column,
    casts.map((sql) => (sql.ok ? sql.value : 'null')),
  );
  return Promise.all(
    casts.map((sql, index) => {
      const [given = null, value = null] = [values[index], stored[index]];
      if (!sql.ok) return sql;
      return answer(async () => {
        if (value === null && given !== null) throw unfit(given, column, 'does not fit');
        return value;
      });
    }),
  );
}

/** Reads each expression as a value of the column. */
export async function evaluate(session: Session, column: Column, expressions: string[]): Promise<Value[]> {
  if (expressions.length === 0) return [];
  const sql = `from ${rowsSql(expressions.map((sql, index) => [sql, `${index}`]))} as given order by column2`;
  const half = expressions.length >> 1;
  if (half > 0 && !session.takes(sql)) {
    const first = await evaluate(session, column, expressions.slice(0, half));
    return [...first, ...(await evaluate(session, column, expressions.slice(half)))];
  }
  const rows = await session.select({ columns: [{ ...column, name: 'column1' }], sql, parameters: [] });
  return rows.map(({ column1 = null }) => column1);
}

/** Gives what the column would hold, or null if it would refuse the value. */
function storedSql(value: Exclude<Value, null>, column: Column, server: Server): string {
  const type = typeOf(column);
  const { name, size, scale } = type;
  const sql = assignedSql(value, column);
  const limit = mostBytes[name.replace(/(text|blob)$/, '')];
  switch (type.family) {
    case 'float':
      return `cast(${scale === undefined ? sql : `round(${sql}, ${scale})`} as ${name})`;
    case 'text': {
      if (isRaw(value) || isBytes(value)) return sql;
      const characters = [...toText(value)];
      // Only spaces are cut off without an error.
      if (/[^ ]/.test(characters.splice(size ?? characters.length).join('')))
        throw unfit(value, column, 'is too long for');
      const text = collatedSql(
        name === 'char' ? characters.join('').replace(/(?<! ) +$/, '') : characters.join(''),
        type,
      );
      return limit && characters.length * 4 > limit ? `if(length(${text}) > ${limit}, null, ${text})` : text;
    }
    case 'bytes': {
      const hex = hexOf(value);
      if (hex.length / 2 > (limit ?? size ?? hex.length) && name !== 'vector')
        throw unfit(value, column, 'is too long for');
      return name === 'binary' ? bytesSql(hex.padEnd(2 * (size ?? 1), '0')) : sql;
    }
    case 'datetime':
      return `cast(${sql} as datetime(${size ?? 0}))`;
    case 'timestamp': {
      const time = `cast(${sql} as datetime(${size ?? 0}))`;
      const range = ['1970-01-01 00:00:01', `${server.lastTimestamp}.999999`].map(fromUtc).join(' and ');
      return `if(${isZero(time)} or ${time} between ${range}, ${time}, null)`;
    }
    case 'json':
      // MariaDB keeps the text as it is.
      return `if(json_valid(${sql}), ${server.isMariadb ? sql : `concat(cast(${sql} as json))`}, null)`;
    case 'plain':
      if (name !== 'time') return /^(uuid|inet[46])$/.test(name) ? `cast(${sql} as ${name})` : sql;
      return timeOfDay.test(toText(value)) ? `cast(${textSql(toText(value))} as time(${size ?? 0}))` : 'null';
    default:
      return sql;
  }
}
