import type { Definition } from '../../domain/run/definition.js';
import { parameterValues } from '../../domain/run/parameters.js';
import type { Run } from '../../domain/run/run.js';
import type { TemplateInput } from '../../templates/index.js';

/** What a run's templates read besides the item. A check before the run exists has no id or title. */
export function runInput(
  { job, params, plan, startedAt }: Definition,
  { id, title }: Pick<Run, 'id' | 'title'> = { id: '', title: '' },
): Omit<TemplateInput, 'frozen'> {
  return { params: parameterValues(job, params), run: { id, title, startedAt }, steps: plan?.outputs };
}
