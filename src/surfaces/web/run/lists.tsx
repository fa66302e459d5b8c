import { type ReactNode, useState } from 'react';
import { number } from '../../../domain/words.js';
import { Export } from '../parts/links.js';
import { Switcher } from '../parts/switcher.js';
import { path } from '../server/http.js';
import type { ItemFilter } from '../server/types.js';
import { ItemTable } from './item-table.js';

export interface List {
  title: string;
  total: number;
  filter: ItemFilter;
}

export function Lists({ runId, lists }: { runId: string; lists: List[] }): ReactNode {
  const [chosen, choose] = useState('');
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
        <Export from={path`/runs/${runId}/export`} query={list.filter} />
      </div>
      <ItemTable key={list.title} runId={runId} {...list} />
    </div>
  );
}
