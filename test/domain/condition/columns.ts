import type { Column, ColumnKind } from '../../../src/domain/column.js';

export function column(name: string, kind: ColumnKind, type: string = kind): Column {
  return { name, kind, type, nullable: true, generated: false };
}
