import type { Config } from '../config/index.js';
import { Connections } from '../connectors/connections.js';
import { TasksFile } from '../connectors/tasks/file.js';
import type { PlanResources } from '../engine/plan/tools.js';
import type { Ledger } from '../ledger/ledger.js';
import { withModel } from './model.js';

/** What jobs and plans reach from a client. Each part follows the config as it is edited. */
export function resourcesOf(config: () => Config, ledger: Ledger): PlanResources {
  const connections = new Connections((name) => config().connection(name), { limits: ledger.rateLimits });
  return withModel({ ledger, connections, tasks: new TasksFile(() => config().tasks) }, config);
}
