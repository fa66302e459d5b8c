import { execFile } from 'node:child_process';
import { accessSync, constants, mkdirSync, mkdtempSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { badInput, HoldpointError, messageOf } from '../../domain/errors.js';
import { downloadTemporal, officialDownloadUrl } from './download.js';
import { withLock } from './lock.js';

export type Say = (line: string) => void;

export interface FindTemporalOptions {
  /** The user's setting: a path, or a name on PATH. */
  binary?: string | null | undefined;
  say?: Say | undefined;
  downloadUrl?: string;
}

interface Installer {
  source: string;
  /** Installs into an empty directory and returns the program's path. */
  install(directory: string): Promise<string>;
}

const installTimeoutMs = 10 * 60_000;

export async function findTemporal(options: FindTemporalOptions = {}): Promise<string> {
  const { binary, say, downloadUrl = officialDownloadUrl } = options;
  if (binary) return configuredTemporal(binary);
  const download: Installer = {
    source: downloadUrl,
    install: (directory) => downloadTemporal(downloadUrl, directory, installTimeoutMs),
  };
  const advice =
    'Install the Temporal CLI (`brew install temporal`, or see https://docs.temporal.io/cli) and put it on PATH, ' +
    'or set temporal.address in holdpoint.yaml to use a server of your own.';
  return findProgram('temporal', [...condaInstallers('temporal', 'temporalio-cli'), download], advice, say);
}

export function findCondaProgram(name: string, condaPackage: string, say?: Say): Promise<string> {
  const advice = `Put it on PATH, or install micromamba so that it can be fetched from conda-forge (${condaPackage}).`;
  return findProgram(name, condaInstallers(name, condaPackage), advice, say);
}

function configuredTemporal(binary: string): string {
  const path = binary.includes('/') ? resolve(binary) : onPath(binary);
  if (path && isExecutable(path)) return path;
  throw badInput(
    `The Temporal binary is set to ${binary}, which is no executable file. Correct or remove the setting.`,
  );
}

async function findProgram(name: string, installers: Installer[], advice: string, say?: Say): Promise<string> {
  const cache = cacheDirectory();
  const cached = join(cache, 'bin', name);
  const found = onPath(name) ?? (isExecutable(cached) ? cached : undefined);
  if (found) return found;

  const install = async (): Promise<string> => {
    if (isExecutable(cached)) return cached;
    const failures: string[] = [];
    for (const installer of installers) {
      say?.(`Installing ${name} from ${installer.source} into ${cache}. This happens once.`);
      const directory = mkdtempSync(join(cache, `${name}-`));
      try {
        // The link comes last, so nobody ever finds half an installation.
        link(await installer.install(directory), cached);
        return cached;
      } catch (error) {
        rmSync(directory, { recursive: true, force: true });
        failures.push(`Installing it from ${installer.source} failed: ${messageOf(error).trim()}`);
      }
    }
    throw new HoldpointError('unreachable', [`The program ${name} was not found.`, ...failures, advice].join('\n'));
  };
  mkdirSync(join(cache, 'bin'), { recursive: true });
  return withLock(join(cache, `${name}.lock`), install, installers.length * installTimeoutMs + 10_000);
}

function link(program: string, cached: string): void {
  if (!isExecutable(program)) throw new Error(`it brought no executable ${program}`);
  rmSync(cached, { force: true });
  symlinkSync(program, cached);
}

function condaInstallers(name: string, condaPackage: string): Installer[] {
  const micromamba = onPath('micromamba');
  if (!micromamba) return [];
  const install = async (directory: string): Promise<string> => {
    const prefix = join(directory, 'env');
    const args = ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', condaPackage];
    await promisify(execFile)(micromamba, args, { timeout: installTimeoutMs });
    return join(prefix, 'bin', name);
  };
  return [{ source: 'conda-forge', install }];
}

function cacheDirectory(): string {
  const base = process.env.XDG_CACHE_HOME;
  return join(base && isAbsolute(base) ? base : join(homedir(), '.cache'), 'holdpoint');
}

function onPath(name: string): string | undefined {
  const directories = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return directories.map((directory) => resolve(directory, name)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
