import type { PlanView, RunView } from '../../../client.js';
import { badInput } from '../../../domain/errors.js';
import { mail } from './mail.js';
import { orders } from './orders.js';
import { plan } from './plan.js';
import { type Scene, withStage } from './stage.js';

/** The first is the default. */
export const scenes: readonly Scene[] = [orders, mail, plan];

export function playScene(name: string | undefined, json: boolean): Promise<RunView | PlanView> {
  const scene = name === undefined ? scenes[0] : scenes.find((candidate) => candidate.name === name);
  if (scene) return withStage(json, scene.play);
  throw badInput(`There is no scene "${name}". There are: ${scenes.map((known) => known.name).join(', ')}.`);
}
