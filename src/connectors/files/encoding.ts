import { isUtf8 } from 'node:buffer';
import iconv from 'iconv-lite';
import { detect } from 'jschardet';
import { badInput } from '../../domain/errors.js';
import type { FileCopy } from '../../domain/file-copy.js';
import { firstPiece, piecesOf } from './bytes.js';

export interface Encoding {
  name: string;
  /** Set for a guess: words by which a person can check it. */
  samples?: string[];
}

const byteOrderMarks: [hex: string, encoding: string][] = [
  ['efbbbf', 'utf-8'],
  ['fffe0000', 'utf-32le'],
  ['0000feff', 'utf-32be'],
  ['fffe', 'utf-16le'],
  ['feff', 'utf-16be'],
];

/** The encodings that may be detected, from jschardet's name to the one that a run stores. */
const candidates: Record<string, string> = {
  'utf-8': 'utf-8',
  'utf-16-le': 'utf-16le',
  'utf-16-be': 'utf-16be',
  'Windows-1250': 'windows-1250',
  'Windows-1251': 'windows-1251',
  'Windows-1252': 'windows-1252',
  'Windows-1254': 'windows-1254',
  cp850: 'cp850',
  MacRoman: 'macintosh',
};

const sampleBytes = 64 * 1024;

/** A line of the file, with one character for each byte. */
interface RawLine {
  number: number;
  bytes: string;
}

export async function detectEncoding(file: FileCopy, given: string | undefined): Promise<Encoding> {
  if (given !== undefined && (!iconv.encodingExists(given) || /^(base64|hex)$/i.test(given))) {
    throw badInput(`select.encoding: ${JSON.stringify(given)} is not known. Give one such as utf-8 or windows-1252.`);
  }
  const head = (await firstPiece(file)).toString('hex', 0, 4);
  // A byte order mark is proof, so it wins even over the job.
  const declared = byteOrderMarks.find(([hex]) => head.startsWith(hex))?.[1] ?? given;
  if (declared !== undefined) return { name: declared };
  const lines = await nonAsciiLines(file);
  const { encoding } = detect(lines.map(({ bytes }) => bytes).join(''), { detectEncodings: Object.keys(candidates) });
  const name = candidates[encoding ?? ''] ?? 'utf-8';
  return name.startsWith('utf') ? { name } : { name, samples: wordsToCheck(file, lines, name) };
}

/** The detector reads only the start of what it is given, and a file's first umlaut may be in its last row. */
async function nonAsciiLines(file: FileCopy): Promise<RawLine[]> {
  const lines: RawLine[] = [];
  let number = 1;
  let length = 0;
  for await (const piece of piecesOf(file)) {
    for (const bytes of piece.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? []) {
      if (/[\0\x80-\xff]/.test(bytes)) {
        lines.push({ number, bytes });
        length += bytes.length;
      }
      if (bytes.endsWith('\n')) number += 1;
    }
    if (length >= sampleBytes) break;
  }
  return lines;
}

/** Refuses a file that is partly UTF-8, as any code page would garble that part. */
function wordsToCheck(file: FileCopy, lines: RawLine[], encoding: string): string[] {
  const words = lines.flatMap(({ number, bytes }) =>
    (bytes.match(/[A-Za-z\x80-\xff]+/g) ?? [])
      .filter((word) => /[\x80-\xff]/.test(word))
      .map((word) => ({ number, word: Buffer.from(word, 'latin1') })),
  );
  const invalid = words.find(({ word }) => !isUtf8(word));
  if (invalid && words.some(({ word }) => /^[\p{sc=Latin}\p{Sc}\p{P}]{3,}$/u.test(word.toString()))) {
    throw badInput(
      `${file.name}, line ${invalid.number}: ${JSON.stringify(invalid.word.toString())} is not UTF-8, though other text in the file is. Save the file as UTF-8, or give select.encoding, such as windows-1252.`,
    );
  }
  // A wrong guess shows in the words that the most common code page would read differently.
  const differing = words.filter(({ word }) => iconv.decode(word, encoding) !== iconv.decode(word, 'windows-1252'));
  const shown = (differing.length > 0 ? differing : words).map(({ word }) => iconv.decode(word, encoding));
  return [...new Set(shown)].slice(0, 3);
}

/** The text without its byte order mark. Bytes that mean nothing in the encoding become U+FFFD. */
export async function* textOf(file: FileCopy, encoding: string): AsyncGenerator<string> {
  const decoder = iconv.getDecoder(encoding as Parameters<typeof iconv.getDecoder>[0]);
  for await (const piece of piecesOf(file)) yield decoder.write(piece);
  yield decoder.end() ?? '';
}
