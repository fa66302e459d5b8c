import { execFile } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { number } from '../src/domain/words.js';
import { atMost, type Figures, type Sizes } from './measure.js';
import { SqliteShop } from './shop.js';

const here = fileURLToPath(import.meta.url);

/** Freezes a small and a large CSV, each in a process of its own, and compares their peak memory. */
export async function measureFileMemory({ scale }: Sizes): Promise<Figures> {
  const [fewRows, manyRows] = [Math.ceil(100_000 * scale), Math.ceil(1_000_000 * scale)];
  const [few, many] = [await peakMegabytes(fewRows), await peakMegabytes(manyRows)];
  return {
    samples: {
      [`Freezing a CSV of ${number(fewRows)} rows (MB)`]: [few],
      [`Freezing a CSV of ${number(manyRows)} rows (MB)`]: [many],
    },
    verdicts: [atMost(1.5, many / few, 'The large CSV against the small one, peak memory')],
  };
}

async function peakMegabytes(rows: number): Promise<number> {
  const directory = mkdtempSync(join(tmpdir(), 'holdpoint-bench-'));
  try {
    const configFile = join(directory, 'holdpoint.yaml');
    writeFileSync(configFile, 'connections:\n  shop: { type: sqlite, file: shop.db }\n');
    const shop = new SqliteShop(join(directory, 'shop.db'));
    shop.reset(rows);
    shop.close();
    writeCsv(join(directory, 'changes.csv'), rows);
    const args = ['--import', 'tsx', join(here, '../freeze-file.ts'), configFile, String(rows)];
    return Number((await promisify(execFile)(process.execPath, args)).stdout) / 1024;
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

function writeCsv(file: string, rows: number): void {
  writeFileSync(file, 'id;address;price;due\r\n');
  for (let first = 1; first <= rows; first += 10_000) {
    const ids = Array.from({ length: Math.min(10_000, rows - first + 1) }, (_, index) => first + index);
    appendFileSync(file, ids.map((id) => `${id};"Große Straße ${id}; Köln";${id % 900},50;31.12.2026\r\n`).join(''));
  }
}
