import { setImmediate as nextTurn } from 'node:timers/promises';
import { chunkBytes, type FileCopy } from '../../domain/file-copy.js';

const pieceBytes = 32 * 1024;

/** The bytes from `start` up to `end`, in small pieces, so that little of what is parsed is in memory at once. */
export async function* piecesOf(file: FileCopy, start = 0, end = file.size): AsyncGenerator<Buffer> {
  const last = Math.min(end, file.size);
  for (let index = Math.floor(start / chunkBytes); index * chunkBytes < last; index++) {
    const { buffer, byteOffset, byteLength } = await file.read(index);
    const offset = index * chunkBytes;
    const chunk = Buffer.from(buffer, byteOffset, byteLength).subarray(Math.max(0, start - offset), last - offset);
    for (let at = 0; at < chunk.length; at += pieceBytes) {
      // A SQLite ledger answers without a turn of the event loop, and heartbeats need one.
      await nextTurn();
      yield chunk.subarray(at, at + pieceBytes);
    }
  }
}

export async function firstPiece(file: FileCopy): Promise<Buffer> {
  for await (const piece of piecesOf(file)) return piece;
  return Buffer.alloc(0);
}
