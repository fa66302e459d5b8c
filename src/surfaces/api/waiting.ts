import { z } from 'zod';
import type { RunView, WaitOptions } from '../../client.js';
import { HoldpointError } from '../../domain/errors.js';
import { activeStates } from '../../domain/run/run.js';
import type { Call } from './router.js';

export const waitQuery = z.strictObject({
  timeout: z.coerce.number().min(0).max(300).default(30).meta({ description: 'Seconds to wait. The run goes on.' }),
});

export const stillAtWork = { 202: 'The run was still at work when the time was up.' };

/** Does work that waits for a run. When the time is up, it answers 202 with the run as it stands. */
export async function withinTimeout(
  { client, query, http }: Call<z.infer<typeof waitQuery>>,
  work: (options: WaitOptions) => Promise<RunView>,
): Promise<RunView> {
  let runId: string | undefined;
  const onProgress: WaitOptions['onProgress'] = ({ id }) => {
    runId = id;
  };
  try {
    return await work({ timeoutMs: query.timeout * 1000, signal: http.req.raw.signal, onProgress });
  } catch (error) {
    if (runId === undefined || !(error instanceof HoldpointError) || error.code !== 'timeout') throw error;
    const view = await client.status(runId);
    // It may have come to rest just now, with a `yes` of the work still to give.
    if (!activeStates.includes(view.state) && http.req.method === 'GET') return view;
    http.status(202);
    return view;
  }
}
