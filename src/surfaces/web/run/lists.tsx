import { type ReactNode, useState } from 'react';
import { number } from '../../../domain/words.js';
import { Switcher } from '../parts/form.js';
import { Export } from '../parts/links.js';
import { path } from '../server/http.js';
import type { ItemFilter, RunView } from '../server/types.js';
import { ItemTable } from './item-table.js';
import { useMayCorrect } from './pointing.js';

export interface List {
  title: string;
  total: number;
  filter: ItemFilter;
}

export function Lists({ run, lists }: { run: RunView; lists: List[] }): ReactNode {
  const [chosen, choose] = useState('');
  const mayCorrect = useMayCorrect(run);
  const list = lists.find(({ title }) => title === chosen) ?? lists[0];
  if (!list) return null;
  const options = lists.map(({ title, total }): [string, ReactNode] => [
    title,
    <>
      {title} <span className="count">{number(total)}</span>
    </>,
  ]);
  return (
    <div className="stack tight">
      <div className="heading">
        <Switcher label="Lists of items" options={options} value={list.title} onChange={choose} />
        <Export from={path`/runs/${run.id}/export`} query={list.filter} />
      </div>
      <ItemTable key={list.title} runId={run.id} mayCorrect={mayCorrect} {...list} />
    </div>
  );
}
