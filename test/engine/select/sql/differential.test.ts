import { describe, expect, it } from 'vitest';
import { isBadInput } from '../../../../src/domain/errors.js';
import { Random } from '../../../simulation/random.js';
import { bareEngine, pasted } from './bare-engine.js';
import { databases } from './databases.js';
import { Generator } from './generator.js';

/** A number of seeds, or a range such as 501-1000. Each makes one statement of each kind. */
const [last = 3, first = 1] = process.env.HOLDPOINT_SQL_SEEDS?.split('-').map(Number).reverse() ?? [];

describe.each(databases)('generated statements on $name', ({ syntax, create }) => {
  it("leave what the database's own would on a copy, and undo gives the original back", { timeout: 0 }, async () => {
    const schema = new Generator(new Random(0), syntax).schema();
    const [shop, copy] = [await create(schema), await create(schema)];
    const engine = await bareEngine(shop.settings);
    const dump = async (database: typeof shop) => [await database.dump('parts'), await database.dump('bins')];
    let changing = 0;
    for (let seed = first; seed <= last; seed++) {
      const random = new Random(seed);
      const generator = new Generator(random, syntax);
      const data = generator.data();
      for (const verb of ['update', 'delete', 'insert'] as const) {
        const [bare, dressed] = generator.statement(verb);
        const about = `seed ${seed}: ${dressed}`;
        await Promise.all([shop.exec(data), copy.exec(data)]);
        const original = await dump(shop);
        const refusal = await copy.exec(bare).then(() => null, String);
        const view = await engine
          .run({ ...pasted(dressed), pace: { batch: random.pick([1, 3]) } })
          .catch((error: unknown) => (refusal && isBadInput(error) ? null : expect.fail(`${about}\n${error}`)));
        const result = await dump(shop);
        const problems = view?.report.lists.flatMap((list) => list.first.flatMap(({ reason }) => reason ?? []));
        expect.soft(view?.clean ?? false, `${about}\n${refusal ?? view?.cause ?? problems}`).toBe(refusal === null);
        if (refusal === null) expect.soft(result, about).toEqual(await dump(copy));
        if (view?.live) {
          changing += 1;
          await engine.undo(view.id);
        }
        expect.soft(await dump(shop), about).toEqual(original);
      }
    }
    expect(changing).toBeGreaterThanOrEqual((last - first + 1) * 2);
  });
});
