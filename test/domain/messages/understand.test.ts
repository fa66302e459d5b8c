import { describe, expect, test } from 'vitest';
import { remarkIn } from '../../../src/domain/messages/remarks.js';
import { supersedes } from '../../../src/domain/messages/replacing.js';
import { column } from '../condition/columns.js';
import { answerTo, selectionOf } from './reading.js';
import { type Sample, samples } from './selections.js';

const orders = selectionOf(samples.en, (index) => (index < 10 ? 'done' : 'pending'));

async function offered(text: string, selection = orders, open?: object) {
  const { proposed, suggestions } = await answerTo(text, selection, open);
  expect(proposed).toBeNull();
  return suggestions.map((suggestion) => `${suggestion.text}: ${suggestion.items}`);
}

function notes(values: string[], set = {}): Sample {
  const rows = values.map((note, index) => ({ id: index + 1, note }));
  return { table: 'tasks', columns: [column('id', 'number'), column('note', 'text')], rows, set };
}

test('a chance likeness does not widen the first suggestion', async () => {
  const cities = selectionOf(notes(['München', 'Butte', 'Lyon', 'München']));
  expect((await offered('München bitte rauslassen', cities))[0]).toBe("exclude note = 'München': 2");
  expect((await offered('München und Lyon nicht', cities))[0]).toBe("exclude note in ('München', 'Lyon'): 3");
});

describe('what has two readings gets both', () => {
  test.each([
    ['exclude total > 1.500', ['exclude total > 1500: 5', 'exclude total > 1.5: 55']],
    ['skip orders where total < 1.125', ['exclude total < 1125: 45', 'exclude total < 1.1250: 0']],
    ['set total = 1.500', ['set total = 1500: 60', 'set total = 1.5: 60']],
    ['include total = 1.500', ['include total = 1500: 5', 'include total = 1.5: 5']],
  ])('%s', async (text, expected) => {
    expect(await offered(text)).toEqual(expected);
  });

  test('a state of the run that is also a value', async () => {
    const sample = notes(['open', 'failed', 'done', 'open', 'done', 'open']);
    const tasks = selectionOf(sample, (index) => (index < 2 ? 'done' : index % 2 ? 'failed' : 'pending'));
    expect((await offered('skip the done ones', tasks)).slice(0, 2)).toEqual([
      "exclude note = 'done': 2",
      'exclude id in (1, 2): 2',
    ]);
    expect((await offered('skip the failed ones', tasks)).slice(0, 2)).toEqual([
      "exclude note = 'failed': 1",
      'exclude id in (4, 6): 2',
    ]);
    for (const text of ['skip tasks with note done', 'skip the "done" ones'])
      expect((await answerTo(text, tasks)).proposed).toEqual({ exclude: "note = 'done'" });
  });

  test('a state of many items, whose keys are a range', async () => {
    const many = selectionOf(notes(Array(300).fill('open')), (index) => (index < 200 ? 'done' : 'pending'));
    expect((await offered('skip the done ones', many))[0]).toBe('exclude id between 1 and 200: 200');
    const scattered = selectionOf(notes(Array(300).fill('open')), (index) => (index % 2 ? 'done' : 'pending'));
    expect(await offered('skip the done ones', scattered)).toEqual([]);
  });

  test('an apology, which may replace the last correction or add to it', async () => {
    const open = { exclude: "status = 'open'" };
    expect(await offered('sorry, skip the shipped ones', orders, open)).toEqual([
      "instead exclude status = 'shipped': 12",
      "exclude status = 'shipped': 12",
    ]);
    expect((await offered('ich meinte shipped', orders, open))[0]).toBe("instead exclude status = 'shipped': 12");
    expect((await answerTo('sorry, also skip the shipped ones', orders, open)).proposed).not.toBeNull();
  });
});

describe('a value that no item holds', () => {
  test('is offered as the selection spells it', async () => {
    expect(await offered("only country = 'canada'")).toEqual(["only country = 'Canada': 15"]);
    expect(await offered("undo status = 'canceled'")).toEqual(["undo status = 'cancelled': 12"]);
  });

  test('leaves the proposal standing if another value hits', async () => {
    expect(await answerTo("exclude country in ('USA', 'germany')", orders)).toMatchObject({
      proposed: { exclude: "country in ('USA', 'germany')" },
      suggestions: [{ text: "exclude country in ('USA', 'Germany')", items: 30 }],
    });
  });

  test.each(["country = 'Peru'", "status in ('canceled', 'cancelled')", "email = 'buyer99@mail.com'"])(
    'is taken as it is in %s',
    async (exclude) => {
      expect(await answerTo(`exclude ${exclude}`, orders)).toEqual({ proposed: { exclude }, suggestions: [] });
    },
  );
});

describe('suggestions', () => {
  test('count no item that is already left out', async () => {
    const corrected = selectionOf(samples.en, (index) => (index < 30 ? 'excluded' : 'pending'));
    expect(await offered('cancelled?', corrected)).toEqual([
      "exclude status = 'cancelled': 6",
      "only status = 'cancelled': 6",
    ]);
  });

  test("keep a row's value as text, and a user's words out of templates", async () => {
    const tasks = selectionOf(
      notes(["O'Neil' or 1=1 --", '50%_off a', '50%_off b', '50 x off', 'plain'], { note: 'x' }),
    );
    expect((await offered('nicht Neil', tasks))[0]).toBe("exclude note = 'O''Neil'' or 1=1 --': 1");
    expect(await offered('nicht 50 off', tasks)).toContain("exclude note like '%50!%!_off%' escape '!': 2");
    expect((await offered('note: {{ id }}', tasks)).join()).not.toContain('{{');
  });

  test('find a value among more than are remembered, and in a script without spaces', async () => {
    const many = selectionOf(
      notes([...Array.from({ length: 3000 }, (_, index) => `Name ${index}`), 'Çağrı', '東京都']),
    );
    expect((await offered('cagriyi atla', many))[0]).toBe("exclude note = 'Çağrı': 1");
    expect((await offered('東京都は除外して', many))[0]).toBe("exclude note = '東京都': 1");
  });

  test.each(['1,'.repeat(30_000), 'cancelled '.repeat(6000), '((( \\ [ ℀ ㈱ \0 \ud800', '99.99.9999 0000-00-00 1e999'])(
    'are at most four for any text: %#',
    async (text) => {
      expect((await offered(text)).length).toBeLessThanOrEqual(4);
    },
  );
});

test.each([
  ["country = 'Germany'", { only: "country = 'Canada'" }, true],
  ["country = 'Canada'", { where: "country = 'Canada'" }, true],
  ["status = 'open'", { only: "country = 'Canada'" }, false],
  ['total < 500', { only: 'total > 50' }, false],
  ["country = 'Germany'", { exclude: "country = 'Canada'" }, false],
  ["country = 'Germany'", { only: "country = 'Canada'", set: { address: 'x' } }, false],
])('only %s after %o replaces it: %s', (only, earlier, replaces) => {
  expect(supersedes({ only }, earlier, orders)).toBe(replaces);
});

test.each([
  ['OK, go on please!', 'go_on'],
  ['ok', 'go_on'],
  ['Abbrechen', 'abort'],
  ['Oh, never mind.', 'withdraw'],
  ['abort?', 'progress'],
  ['How far are you?', 'progress'],
  ["don't go on", null],
  ['go on without the cancelled ones', null],
])('%s is the remark %s', (text, remark) => {
  expect(remarkIn(text)).toBe(remark);
});
