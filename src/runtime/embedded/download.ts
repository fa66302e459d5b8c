import { execFile } from 'node:child_process';
import { chmod, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { z } from 'zod';
import { messageOf } from '../../domain/errors.js';

/** The service that Temporal's SDKs download from. CLI 1.7.0 holds server 1.31, which our tests run against. */
export const officialDownloadUrl = 'https://temporal.download/cli/v1.7.0';

const architectures: Partial<Record<NodeJS.Architecture, string>> = { x64: 'amd64', arm64: 'arm64' };

const releaseSchema = z.object({ archiveUrl: z.url(), fileToExtract: z.string().regex(/^\w[\w.-]*$/) });

async function get(url: string, signal: AbortSignal): Promise<Response> {
  const response = await fetch(url, { signal }).catch((error: Error) => {
    throw new Error(messageOf(error.cause ?? error));
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}

/** Asks the service which archive fits this machine, unpacks the program into `directory` and returns its path. */
export async function downloadTemporal(url: string, directory: string, timeoutMs: number): Promise<string> {
  const arch = architectures[process.arch];
  if (!arch) throw new Error(`there is no build for ${process.arch}`);
  const query = new URLSearchParams({ arch, platform: process.platform, format: 'tar.gz' });
  const answer = await get(`${url}?${query}`, AbortSignal.timeout(30_000));
  const release = releaseSchema.safeParse(await answer.json().catch(() => null));
  if (!release.success) throw new Error('its answer names no archive');

  const { archiveUrl, fileToExtract } = release.data;
  const archive = join(directory, 'archive.tar.gz');
  const { body } = await get(archiveUrl, AbortSignal.timeout(timeoutMs));
  await writeFile(archive, body ?? '');
  await promisify(execFile)('tar', ['-xzf', archive, '-C', directory, fileToExtract]);
  await rm(archive);
  const program = join(directory, fileToExtract);
  await chmod(program, 0o755);
  return program;
}
