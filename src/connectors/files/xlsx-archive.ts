import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { SaxesParser } from 'saxes';
import yauzl from 'yauzl';
import { badInput, HoldpointError, messageOf } from '../../domain/errors.js';
import type { FileCopy } from '../../domain/file-copy.js';
import { piecesOf } from './bytes.js';
import { mostRowLength } from './cell.js';

export const MB: number = 2 ** 20;
const mostParts = 10_000;
const mostLevels = 32;
const mostAttributes = 256;
/** Real workbooks unpack to some 5 to 30 times their size. */
const mostGrowth = 200;
const alwaysUnpackable = 16 * MB;

/** A handler's complaint, which is given the names of the file and of the part. */
export class OverLimit extends Error {}

/** Names come without their namespace prefix, which each writer chooses for itself. */
export interface XmlHandlers {
  open?(name: string, attributes: Record<string, string>): void;
  text?(text: string): void;
  close?(name: string): void;
}

class CopyReader extends yauzl.RandomAccessReader {
  constructor(private readonly file: FileCopy) {
    super();
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return Readable.from(piecesOf(this.file, start, end), { objectMode: false });
  }
}

/** The XML parts of an XLSX file, each read as a stream. */
export class Archive {
  private unpacked = 0;

  private constructor(
    private readonly file: FileCopy,
    private readonly zip: yauzl.ZipFile,
    private readonly entries: Map<string, yauzl.Entry>,
  ) {}

  static open(file: FileCopy): Promise<Archive> {
    return new Promise((resolve, reject) => {
      const fail = (error: unknown): void => reject(damaged(file.name, error));
      const options = { autoClose: false, lazyEntries: true };
      yauzl.fromRandomAccessReader(new CopyReader(file), file.size, options, (error, zip) => {
        if (error) return fail(error);
        if (zip.entryCount > mostParts) return reject(badInput(`${file.name} is over the limit of 10,000 parts.`));
        const entries = new Map<string, yauzl.Entry>();
        zip.on('entry', (entry: yauzl.Entry) => {
          entries.set(entry.fileName.toLowerCase(), entry);
          zip.readEntry();
        });
        zip.on('error', fail).on('end', () => resolve(new Archive(file, zip, entries)));
        zip.readEntry();
      });
    });
  }

  has(path: string): boolean {
    return this.entries.has(path.toLowerCase());
  }

  /** Reads a whole part, if it is there. What is read this way stays in memory, hence the low limit. */
  async read(path: string, handlers: XmlHandlers, mostBytes: number = 32 * MB): Promise<void> {
    if (this.has(path)) for await (const _ of this.stream(path, handlers, mostBytes));
  }

  /** Yields after each piece, so that the caller can take what the handlers have gathered. */
  async *stream(path: string, handlers: XmlHandlers, mostBytes: number): AsyncGenerator<void> {
    const entry = this.entries.get(path.toLowerCase());
    if (!entry) throw damaged(this.file.name, `it lacks ${path}`);
    const decoder = new TextDecoder('utf-8', { fatal: true });
    try {
      this.admit(entry, mostBytes);
      const parser = xmlParser(handlers);
      const open = promisify<yauzl.Entry, Readable>(this.zip.openReadStream.bind(this.zip));
      for await (const piece of await open(entry)) {
        parser.write(decoder.decode(piece, { stream: true }));
        yield;
      }
      parser.close();
    } catch (error) {
      if (error instanceof OverLimit) throw badInput(`${this.file.name}: ${path} ${error.message}.`);
      throw damaged(this.file.name, error);
    }
  }

  /** The stated size can be trusted, since yauzl fails a part that unpacks to more. */
  private admit({ uncompressedSize }: yauzl.Entry, mostBytes: number): void {
    if (uncompressedSize > mostBytes)
      throw new OverLimit(`unpacks to over the limit of ${mostBytes / MB} MB. Save it as CSV`);
    this.unpacked += uncompressedSize;
    if (this.unpacked > Math.max(alwaysUnpackable, mostGrowth * this.file.size)) {
      throw new OverLimit(`makes the file unpack to over the limit of ${mostGrowth} times its size. Save it as CSV`);
    }
  }
}

/** Saxes keeps every open tag, and all that it has read since the last one. */
function xmlParser(handlers: XmlHandlers): { write(xml: string): void; close(): void } {
  const local = (name: string): string => name.slice(name.indexOf(':') + 1);
  const parser = new SaxesParser();
  let [depth, attributesOfTag, sinceLastTag] = [0, 0, 0];
  parser.on('attribute', () => {
    if (++attributesOfTag > mostAttributes)
      throw new OverLimit(`has a tag over the limit of ${mostAttributes} attributes`);
  });
  parser.on('opentag', ({ name, attributes }) => {
    if (++depth > mostLevels) throw new OverLimit(`has tags nested over the limit of ${mostLevels} levels`);
    attributesOfTag = 0;
    sinceLastTag = 0;
    handlers.open?.(local(name), attributes);
  });
  parser.on('closetag', ({ name }) => {
    depth -= 1;
    sinceLastTag = 0;
    handlers.close?.(local(name));
  });
  parser.on('text', (text) => handlers.text?.(text));
  parser.on('cdata', (text) => handlers.text?.(text));
  return {
    write(xml) {
      sinceLastTag += xml.length;
      parser.write(xml);
      if (sinceLastTag > mostRowLength) throw new OverLimit('has a text or tag over the limit of 2 MB');
    },
    close: () => void parser.close(),
  };
}

function damaged(name: string, error: unknown): HoldpointError {
  if (error instanceof HoldpointError) return error;
  return badInput(`${name} is damaged or cut off (${messageOf(error)}). Save it again as XLSX.`);
}
