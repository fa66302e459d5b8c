import { type Description, quoteName } from '../sql/driver.js';
import { chooseTable } from '../sql/table-name.js';
import { manyRowStatements } from './batch.js';
import { attributesOf, listTables, seesAllTables, uniqueKeysOf } from './catalogue.js';
import { rowsSql } from './literals.js';
import { checkNew } from './predict.js';
import { needsLenientMode, type Session } from './session.js';
import { assignedSql, comparedSql, isEnumError } from './write.js';

export async function describeTable(session: Session, given: string): Promise<Description> {
  const exact = (await listTables(session, given)).filter(({ spellings }) => spellings[0] === given);
  const table = chooseTable(given, exact.length > 0 ? exact : await listTables(session, null));
  const [name] = table.spellings;
  const attributes = await attributesOf(session, name);
  const uniqueKeys = await uniqueKeysOf(session, name);
  const { server } = session;
  const quotedName = quoteName(name);
  const lacksTransactions = !table.isView && !table.hasTransactions;
  return {
    shape: {
      name,
      columns: attributes.map(({ counts, defaultSql, ...column }) => column),
      primaryKey: uniqueKeys.find((key) => key.isPrimary)?.fields ?? [],
      writable: table.hasTransactions,
      ...(lacksTransactions && { whyNotWritable: `uses the engine ${table.engine}, which has no transactions` }),
    },
    quotedName,
    uniqueKeys,
    version: '',
    updateVerb: 'update',
    lockClause: 'for update',
    whyNoDelete: (await seesAllTables(session))
      ? undefined
      : 'this login may not see every table that refers to it. Grant it SELECT on the whole database',
    bind(value, column, parameters) {
      if (isEnumError(value, column)) parameters.push(needsLenientMode);
      return assignedSql(value, column);
    },
    comparand: comparedSql,
    rowsSql,
    checkNew: (value, column) => checkNew(value, column, server),
    canHold: (value, column) => comparedSql(value, column) !== 'null',
    ...manyRowStatements(quotedName),
  };
}
