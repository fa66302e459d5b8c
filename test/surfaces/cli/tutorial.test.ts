import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { createDatabase, dialects } from '../../support/project.js';
import { openSession } from '../../support/project-shop.js';
import { emptyPlace } from './cli.js';
import { readerAt, sectionsOf } from './manual-page.js';

const [old, moved, other] = ['3 Mill Lane', '12 Harbour Road', '8 Station Square'];
const untouched = [old, old, null, old, old, other];

/** The table after each step. The installation is left to `npm run check-package`. */
const addressesAfter = {
  '2. Connect your database': untouched,
  '3. Preview a job': untouched,
  '4. Run it': [moved, moved, moved, old, old, other],
  '5. Correct it': [moved, old, moved, moved, old, other],
  '6. Undo it': untouched,
};

it.each(dialects)('the tutorial leads to a corrected and undone run on %s', async (dialect) => {
  const url = dialect === 'postgres' ? await createDatabase() : '';
  const place = emptyPlace({ SHOP_URL: url });
  const shop = await openSession(dialect, url || join(place.directory, 'shop.db'));
  onTestFinished(shop.close);
  const follow = readerAt(place, shop.exec);
  const sections = sectionsOf('docs/tutorial.md');
  expect([...sections.keys()]).toEqual(['', '1. Install', ...Object.keys(addressesAfter), 'Next']);
  if (dialect === 'postgres') {
    for (const block of [...sections.values()].flat()) {
      block.body = block.body
        .replace('type: sqlite', 'type: postgres')
        .replace('file: shop.db', `url: "\${SHOP_URL}"`)
        .replace('rows in shop.', 'rows in shop.public.');
    }
  }

  for (const [step, addresses] of Object.entries(addressesAfter)) {
    await follow(sections.get(step));
    const rows = await shop.query('select address from demo_orders order by id');
    expect(rows, step).toEqual(addresses.map((address) => ({ address })));
  }
});
