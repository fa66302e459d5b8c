import { expect, it } from 'vitest';
import type { Json } from '../../src/domain/json.js';
import { disagreementAmong } from '../../src/domain/plan/check.js';

const inWords = (values: Record<string, Json>) =>
  disagreementAmong(Object.entries(values).map(([template, value]) => ({ template, value })));

it("words a check's conflict with values, and without templates", () => {
  expect(inWords({ '{{ steps.a.count }}': 3, '3': '3' })).toBeNull();
  expect(inWords({ '{{ steps.a.rows[0].city }}': '', Bonn: 'Bonn' })).toBe(
    'the rows[0].city of step a is "", but the expected value is "Bonn"',
  );
  expect(
    inWords({ '{{steps.a.count}}': 3, '{{ steps.b.count | plus: steps.c.count }}': '4', '{{ steps.d.total }}': 3 }),
  ).toBe('the count of step a is 3 and the total of step d is 3, but the value worked out from steps b and c is 4');
});
