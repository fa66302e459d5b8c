import { z } from 'zod';
import { badInput } from '../../../domain/errors.js';
import { tooLarge } from '../../../domain/file-copy.js';
import { limits } from '../../../domain/limits.js';
import { uploadSchema } from '../../schemas/runs.js';
import { contentOf } from '../input.js';
import { ApiError } from '../problem.js';
import type { Router } from '../router.js';

export function addUploadRoutes(router: Router): void {
  router.add(
    {
      name: 'upload',
      method: 'post',
      path: '/uploads',
      summary: 'Store the body as a file, for a job to name as `select.upload`',
      role: 'propose',
      query: z.strictObject({ name: z.string().meta({ description: 'Such as `changes.csv`.' }) }),
      answer: uploadSchema,
    },
    async ({ client, query, http }) => {
      // The form's own lines would be read as rows of the file.
      if (/^multipart\//i.test(http.req.header('content-type') ?? '')) {
        throw badInput('Send the file itself as the body, not a form: `curl --data-binary @FILE`.');
      }
      // A body of unknown length is cut off by the client, at the same limit.
      const declared = Number(http.req.header('content-length'));
      if (declared > limits.fileBytes) throw new ApiError('too_large', tooLarge(query.name).message);
      return client.upload(query.name, contentOf(http.req.raw));
    },
  );
}
