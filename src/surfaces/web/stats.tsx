import type { ReactNode } from 'react';
import { counted, number } from '../../domain/words.js';
import { Bars } from './parts/bars.js';
import { Empty, Unready } from './parts/states.js';
import { useTitle } from './route.js';
import { useGet } from './server/queries.js';
import type { Stats } from './server/types.js';

export function StatsPage(): ReactNode {
  useTitle('Stats');
  const { data, error } = useGet<Stats>('/stats');
  if (!data) return <Unready error={error} />;
  if (data.runs === 0) return <Empty title="No runs to count yet" />;
  const values = [
    { value: 'Not interrupted', count: data.runs - data.interrupted },
    { value: 'Started wrong', count: data.startedWrong },
    { value: 'Changed their mind', count: data.changedMind },
    { value: 'No reason given', count: data.notSaid },
  ];
  return (
    <div className="page narrow">
      <h1>Stats</h1>
      <section className="card stack">
        <h2>
          {number(data.interrupted)} of {counted(data.runs, 'run')} interrupted
        </h2>
        <Bars title="Runs, by why they were interrupted" values={values} />
        <p className="muted">
          {counted(data.writtenAfterStop, 'write was', 'writes were')} under way when a message came, and went through.
        </p>
      </section>
    </div>
  );
}
