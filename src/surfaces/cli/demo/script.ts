import type { Client, RunView } from '../../../client.js';
import { HoldpointError } from '../../../domain/errors.js';
import type { Why } from '../../../domain/run/run.js';
import { bodyLines, menuLines } from '../render.js';
import type { Stage } from './stage.js';

/** Plays the operator: shows the report as a terminal would, and takes its first choice. */
export async function chooseFirst(stage: Stage, client: Client, view: RunView, why?: Why): Promise<RunView> {
  stage.show(...bodyLines(view), '', ...menuLines(view));
  const [choice] = view.report.choices;
  if (!choice || view.state === 'blocked') throw new HoldpointError('refused', 'The demo cannot go on from here.');
  stage.narrate(`You choose 1: ${choice.label}.`);
  return client.decide(choice.command, { why });
}
