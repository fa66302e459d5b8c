import { expect, it } from 'vitest';
import { judge } from '../../src/domain/rules/drift.js';
import { valuesToWrite } from '../../src/domain/run/images.js';
import { newItem } from '../../src/domain/run/item.js';

const original = { id: 1, price: 10, version: 1, updated: 'Monday' };
const frozen = newItem({ position: 1, key: '1', rowId: 'row 1', frozen: { row: original } });
const toUndo = { ...frozen, state: 'done' as const, applied: { price: 20 }, stored: { price: 20 } };
const row = { id: 1, price: 20, version: 2, updated: 'Tuesday' };
const check = { key: ['id'], rowKey: ['id'], watched: [], leftFilter: () => false };

it('undoes the write of an earlier release, though its triggers have changed all other fields', () => {
  expect(judge(toUndo, row, check)).toBeNull();
  expect(valuesToWrite(toUndo)).toEqual({ price: 10 });
});

it('goes on counting a write in a row that only seems to be another', () => {
  expect(judge({ ...toUndo, written: { order: 1 } }, row, check)).toMatchObject({
    to: { state: 'conflict', overwritten: undefined },
  });
});

it('undoes a write after later ones that have moved only the fields of a trigger', () => {
  const item = { ...toUndo, written: { order: 1 }, otherChanges: { version: 2, updated: 'Tuesday' } };
  expect(judge(item, { ...row, version: 4, updated: 'Friday' }, check)).toBeNull();
});
