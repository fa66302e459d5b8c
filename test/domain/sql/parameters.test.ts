import { expect, it } from 'vitest';
import { parametersIn } from '../../../src/domain/sql/tokens.js';

it.each([
  "update t # it's\n set a = :v where a = 'a'",
  "update t set a = $$it's$$ || :v || 'x'",
  "update t set a = 'it\\'s', b = :v where a = 'a'",
  "/** it's :not **/ update t set a = :v::text where a = ':not'",
  "update t set a = :v where a = 'never closed",
])('finds the parameter in %j', (sql) => {
  expect(new Set(parametersIn(sql))).toEqual(new Set(['v']));
});
