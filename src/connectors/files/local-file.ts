import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { hashOf } from '../../domain/digest.js';
import { badInput, type HoldpointError, messageOf } from '../../domain/errors.js';
import { chunkBytes, type FileCopy, tooLarge } from '../../domain/file-copy.js';
import { limits } from '../../domain/limits.js';

/** The file as it is now. Every later read is checked against that, so an edit meanwhile is refused. */
export async function openLocalFile(path: string, name = basename(path)): Promise<FileCopy> {
  const size = await sizeOf(path);
  if (size > limits.fileBytes) throw tooLarge(name);
  const chunks: string[] = [];
  for (let index = 0; index * chunkBytes < size; index++) chunks.push(sha256(await readChunk(path, index)));
  const changed = (): HoldpointError =>
    badInput(`${path} changed while it was being read. Try again once it is saved.`);
  if ((await sizeOf(path)) !== size) throw changed();
  return {
    id: hashOf(name, chunks),
    name,
    size,
    chunks,
    async read(index) {
      const bytes = await readChunk(path, index);
      if (sha256(bytes) !== chunks[index]) throw changed();
      return bytes;
    },
  };
}

async function sizeOf(path: string): Promise<number> {
  const stats = await stat(path).catch((error: unknown) => Promise.reject(unreadable(path, error)));
  if (!stats.isFile()) throw badInput(`${path} is ${stats.isDirectory() ? 'a directory' : 'not a regular file'}.`);
  return stats.size;
}

async function readChunk(path: string, index: number): Promise<Buffer> {
  const start = index * chunkBytes;
  const stream = createReadStream(path, { start, end: start + chunkBytes - 1, highWaterMark: chunkBytes });
  return Buffer.concat(await stream.toArray().catch((error: unknown) => Promise.reject(unreadable(path, error))));
}

function unreadable(path: string, error: unknown): HoldpointError {
  if ((error as NodeJS.ErrnoException).code !== 'ENOENT')
    return badInput(`${path} cannot be read: ${messageOf(error)}`);
  return badInput(`${path} does not exist. A path is relative to the job file.`);
}

function sha256(bytes: Buffer): string {
  return createHash('sha256').update(bytes).digest('hex');
}
