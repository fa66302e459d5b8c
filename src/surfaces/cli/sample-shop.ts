import Sqlite from 'better-sqlite3';

export const oldAddress = '3 Mill Lane';
export const newAddress = '12 Harbour Road';

const acmeOrders = 41;
const cancelled = new Set([3, 8, 14, 19, 25, 31]);
const products = ['Anvil', 'Rope', 'Magnet', 'Umbrella', 'Roller skates', 'Catapult', 'Glue', 'Birdseed', 'Spring'];
const otherCustomers = { Globex: '8 Station Square', Initech: '51 Canal Street' };

/** 41 orders of ACME's that have not shipped, 6 of them cancelled, among others that no job should touch. */
export function createSampleShop(file: string): void {
  const shop = new Sqlite(file);
  try {
    shop.exec(`
      create table orders (
        id integer primary key,
        customer text not null,
        product text not null,
        price numeric not null,
        status text not null,
        address text not null,
        shipped_at text
      )`);
    const insert = shop.prepare('insert into orders values (?, ?, ?, ?, ?, ?, ?)');
    let id = 1000;
    const order = (customer: string, status: string, address: string): void => {
      id += 1;
      const product = `${products[id % products.length]}, size ${(id % 5) + 1}`;
      const price = (((id * 3761) % 9000) + 500) / 100;
      insert.run(id, customer, product, price, status, address, status === 'shipped' ? '2025-03-14' : null);
    };
    shop.transaction(() => {
      for (let n = 1; n <= acmeOrders; n++) order('ACME', cancelled.has(n) ? 'cancelled' : 'open', oldAddress);
      for (let n = 1; n <= 4; n++) order('ACME', 'shipped', oldAddress);
      for (const [customer, address] of Object.entries(otherCustomers)) {
        for (let n = 1; n <= 5; n++) order(customer, 'open', address);
      }
    })();
  } finally {
    shop.close();
  }
}
