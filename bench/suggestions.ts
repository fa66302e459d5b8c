import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { number } from '../src/domain/words.js';
import { atMost, type Figures, median, ratio, type Sizes, secondsOf } from './measure.js';
import { type Project, peakMegabytes, withProject } from './project.js';
import { sqliteConfig } from './shop.js';

/** Each with the suggestion that must come first. They name a value, a name that few rows hold, and two bounds. */
const messages = {
  'Halt, die stornierten Bestellungen sollten nicht dabei sein': "exclude status = 'storniert'",
  'Kunde Özdemir 77 bitte nicht': "exclude kunde = 'Özdemir 77'",
  'keine Beträge über 1.500 seit dem 01.03.2024': "exclude betrag > 1500 and datum >= '2024-03-01'",
};

const orders = (count: number): string => `
  create table bestellungen (id integer primary key, status text, kunde text, betrag real, datum text, adresse text);
  with recursive ids (id) as (select 1 union all select id + 1 from ids where id < ${count})
  insert into bestellungen select id, iif(id % 7 = 0, 'storniert', 'offen'), iif(id % 77 = 0, 'Özdemir ', 'Müller ') || id,
    id * 37 % 3000 + 0.5, date('2024-01-01', (id % 300) || ' days'), 'Mühlenweg 3' from ids`;

/** From a message to the report with its suggestions, and the worker's memory with ten times the items. */
export async function measureSuggestions({ rounds, scale }: Sizes): Promise<Figures> {
  const [fewRows, manyRows] = [Math.ceil(100_000 * scale), Math.ceil(1_000_000 * scale)];
  const few = await withProject(sqliteConfig, (project) => ask(project, fewRows, rounds));
  const many = await withProject(sqliteConfig, (project) => ask(project, manyRows, 1));
  const [small, large] = [`${number(fewRows)} items`, `${number(manyRows)} items`];
  return {
    samples: {
      ...Object.fromEntries(few.seconds.map((samples, index) => [`${small}, message ${index + 1} (s)`, samples])),
      [`${large}, suggestions (s)`]: many.seconds.flat(),
      [`${small} with suggestions, the worker's peak (MB)`]: [few.megabytes],
      [`${large} with suggestions, the worker's peak (MB)`]: [many.megabytes],
    },
    verdicts: [
      atMost(1, Math.max(...few.seconds.map(median)), `${small}, seconds to the slowest message's suggestions`),
      atMost(1.5, ratio([many.megabytes], [few.megabytes]), `${large} against ${small}, peak memory with suggestions`),
    ],
  };
}

async function ask(
  { client, directory, workerPid }: Project,
  rows: number,
  rounds: number,
): Promise<{ seconds: number[][]; megabytes: number }> {
  new Sqlite(join(directory, 'shop.db')).exec(orders(rows)).close();
  const job = { select: { from: 'shop.bestellungen', all: true }, update: { set: { adresse: 'Hafenstraße 12' } } };
  const { id } = await client.run(job);
  const seconds: number[][] = [];
  for (const [message, first] of Object.entries(messages)) {
    const samples: number[] = [];
    for (let round = 0; round < rounds; round++) {
      samples.push(await secondsOf(() => client.say(id, message).then(() => client.wait(id))));
      const { suggestions } = await client.status(id);
      if (suggestions[0]?.text !== first) throw new Error(`The suggestions are wrong: ${JSON.stringify(suggestions)}`);
    }
    seconds.push(samples);
  }
  return { seconds, megabytes: peakMegabytes(workerPid) };
}
