import { z } from 'zod';
import type { Call } from './router.js';

export const mediaTypes = { csv: 'text/csv', jsonl: 'application/x-ndjson' };
export const formatSchema = z.enum(['csv', 'jsonl']).default('csv');

/** Answers with a file that is written a page at a time, as fast as the caller reads it. */
export async function download(
  { http }: Call,
  name: string,
  format: keyof typeof mediaTypes,
  pages: AsyncGenerator<string>,
): Promise<Response> {
  // Read before the answer begins, so that a refusal still gets its status.
  const first = await pages.next();
  const file = new ReadableStream<Uint8Array>({
    start: (controller) => controller.enqueue(Buffer.from(first.value ?? '')),
    async pull(controller) {
      const { done, value } = await pages.next();
      if (done) controller.close();
      else controller.enqueue(Buffer.from(value));
    },
  });
  return http.body(file, 200, {
    'content-type': `${mediaTypes[format]}; charset=utf-8`,
    'content-disposition': `attachment; filename="${name.replace(/[^\w.-]/g, '_')}.${format}"`,
  });
}
