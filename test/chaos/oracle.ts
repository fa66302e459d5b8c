import type { Counts } from '../../src/index.js';
import type { Product } from './shop.js';
import type { Finding } from './verdict.js';

/** The price that one approval, correction or undo asks for. */
export type Wish = (product: Product) => number;

export interface Delivery {
  to: string;
  text: string;
}

/** A row may skip a wish that was overtaken, but must meet the others in order, each once, and end on the last. */
export function judgeRows(products: Product[], wishes: Wish[]): Finding[] {
  return products.flatMap((product) => {
    const { id, grade, original, price, written } = product;
    const asked = grade === 'c' ? [] : wishes.map((wish) => wish(product));
    const path = [original, ...asked].filter((value, index, all) => value !== all[index - 1]);
    const about = {
      subject: `row ${id}`,
      detail: `went ${[original, ...written].join(' > ')}, not ${path.join(' > ')}`,
    };
    const findings: Finding[] = [];
    const ahead = path.slice(1);
    const surplus = written.filter((value) => ahead.splice(0, ahead.indexOf(value) + 1).length === 0);
    const repeats = surplus.filter((value) => path.includes(value)).length;
    if (repeats > 0) findings.push({ harm: 'duplicates', ...about, count: repeats });
    if (repeats < surplus.length || !path.includes(price)) findings.push({ harm: 'wrong values', ...about });
    else if (price !== path.at(-1)) findings.push({ harm: 'lost items', ...about });
    return findings;
  });
}

export function judgeDeliveries(got: Delivery[], wanted: Delivery[]): Finding[] {
  const findings: Finding[] = [];
  for (const to of new Set([...wanted, ...got].map((delivery) => delivery.to))) {
    const text = wanted.find((delivery) => delivery.to === to)?.text;
    const texts = got.filter((delivery) => delivery.to === to).map((delivery) => delivery.text);
    const about = { subject: to, detail: `got ${JSON.stringify(texts)}, not ${JSON.stringify(text ? [text] : [])}` };
    if (texts.length > 1) findings.push({ harm: 'duplicates', ...about, count: texts.length - 1 });
    if (texts.length === 0) findings.push({ harm: 'lost items', ...about });
    if (texts.some((one) => one !== text)) findings.push({ harm: 'wrong values', ...about });
  }
  return findings;
}

/** What the runs that wrote these rows must say between them. */
export function countsOfRows(products: Product[]): Partial<Counts> {
  return {
    done: products.filter(({ price, original }) => price !== original).length,
    undone: products.flatMap(({ written, original }) => written.filter((price) => price === original)).length,
  };
}

/** States that `atTarget` does not name must be empty, except those in `free`. */
export function judgeCounts(subject: string, runs: Counts[], atTarget: Partial<Counts>, free: string[]): Finding[] {
  const states = Object.keys(runs[0] ?? atTarget).filter((state) => !free.includes(state)) as (keyof Counts)[];
  const differences = states.flatMap((state) => {
    const [said, found] = [runs.reduce((sum, counts) => sum + counts[state], 0), atTarget[state] ?? 0];
    return said === found ? [] : [`${said} ${state}, not ${found}`];
  });
  if (differences.length === 0) return [];
  return [{ harm: 'runs whose counts differ from the target', subject, detail: `says ${differences.join('; ')}` }];
}
