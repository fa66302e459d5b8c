import { expect, onTestFinished, test } from 'vitest';
import { connectionsOf } from './open-effect.js';
import { sqliteTarget } from './sql/targets.js';

test('`tables` permits every spelling of a listed table, and no other table', async () => {
  const { file } = sqliteTarget('create table orders (id integer primary key); create table users (id integer)');
  const connections = connectionsOf({ shop: { type: 'sqlite', file, tables: ['main.orders', 'gone'] } });
  onTestFinished(() => connections.close());
  expect((await connections.resolve('shop.ORDERS')).ref).toMatchObject({ name: 'orders', columns: [{ name: 'id' }] });
  for (const name of ['users', 'nothing']) {
    await expect(connections.resolve(`shop.${name}`)).rejects.toThrow(`does not list the table ${name}`);
  }
});
