import { readFileSync, statSync } from 'node:fs';
import { badInput, messageOf } from '../../domain/errors.js';

const maxBytes = 4 * 1024 * 1024;

/** The file's text with `\n` line ends. */
export function readTextFile(file: string, adviceIfMissing: string): string {
  return readExactText(file, adviceIfMissing).replace(/\r\n?/g, '\n');
}

/** Bytes that are not certain to mean one text are refused. */
export function readExactText(file: string, adviceIfMissing: string): string {
  const bytes = readBytes(file, adviceIfMissing);
  const encoding = encodingOf(bytes);
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const lossy = new TextDecoder(encoding).decode(bytes);
    const line = lineAt(lossy, lossy.indexOf('\uFFFD'));
    throw badInput(`${file}:${line}: this is not valid ${encoding.toUpperCase()}. Save the file as UTF-8.`);
  }
  if (text.includes('\0')) throw badInput(`${file}: this is not a text file in UTF-8 or UTF-16. Save it as UTF-8.`);
  return text;
}

function readBytes(file: string, adviceIfMissing: string): Buffer {
  try {
    if (statSync(file).size > maxBytes) throw new Error('it is larger than 4 MB');
    return readFileSync(file);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') throw badInput(`${file} does not exist. ${adviceIfMissing}`);
    throw badInput(`${file} cannot be read: ${code === 'EISDIR' ? 'it is a directory' : messageOf(error)}`);
  }
}

/** Without a byte order mark, the zero half of the first character tells, as the YAML standard has it. */
function encodingOf([first, second]: Buffer): string {
  if ((first === 0xfe && second === 0xff) || first === 0) return 'utf-16be';
  if ((first === 0xff && second === 0xfe) || second === 0) return 'utf-16le';
  return 'utf-8';
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}
