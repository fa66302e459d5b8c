import { tally } from '../support/provider-faults.js';
import type { Chaos } from './chaos.js';
import { kinds, points } from './schedule.js';
import { harms } from './verdict.js';
import { workloads } from './workloads.js';

const findingsToShow = 5;

function table(heading: string, rows: [label: string, count: number][]): string {
  return [heading, ...rows.map(([label, count]) => `${String(count).padStart(8)}  ${label}`), ''].join('\n');
}

export function reportOf({ dealer: { dealt }, rounds, verdict }: Chaos): string {
  const faultsBy = (labels: string[], of: string[]) => {
    const counts = tally(of);
    return labels.map((label): [string, number] => [label, counts[label] ?? 0]);
  };
  const played = [...rounds.values()];
  const sum = (of: (entry: (typeof played)[number]) => number) => played.reduce((total, entry) => total + of(entry), 0);
  const findings = harms.flatMap((harm) => verdict.of(harm).slice(0, findingsToShow));
  return [
    '',
    table(
      'Faults by kind',
      faultsBy(
        kinds,
        dealt.map(({ kind }) => kind),
      ),
    ),
    table(
      'Faults by workload',
      faultsBy(
        workloads.map(({ name }) => name),
        dealt.map(({ workload }) => workload),
      ),
    ),
    table(
      'Faults by point',
      faultsBy(
        Object.values(points),
        dealt.map(({ point }) => points[point]),
      ),
    ),
    table('Work', [
      ['rounds finished', sum(({ isOver }) => Number(isOver))],
      ['writes checked', sum(({ round }) => round.checked.writes)],
      ['mails and requests checked', sum(({ round }) => round.checked.deliveries)],
      ['stops checked', sum(({ round }) => round.pauses.length)],
      ['freezes in which a successor took over', dealt.filter(({ takenOver }) => takenOver).length],
      ['calls repeated for want of an answer', sum(({ operator }) => operator.deeds.repeats)],
      ['blocked runs and plans resumed', sum(({ operator }) => operator.deeds.resumes)],
      ['unknown items decided', sum(({ operator }) => operator.deeds.resolved)],
    ]),
    table(
      'Harm',
      harms.map((harm) => [harm, verdict.count(harm)]),
    ),
    ...findings.map(({ harm, subject, detail }) => `${harm}: ${subject}: ${detail}`),
  ].join('\n');
}
