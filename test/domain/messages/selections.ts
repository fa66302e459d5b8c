// Five selections of 60 items, each in the language of the people who would correct it.

import type { Column } from '../../../src/domain/column.js';
import type { Row, Scalar, Value } from '../../../src/domain/value.js';
import { column } from '../condition/columns.js';

export interface Sample {
  table: string;
  columns: Column[];
  rows: Row[];
  /** What its job sets. */
  set: Record<string, Scalar>;
}

type Values = Value[] | ((index: number) => Value);

/** The first field is the key. Lists of different lengths repeat, and so combine in many ways. */
function sample(table: string, set: Sample['set'], fields: Record<string, [Column['kind'], Values]>): Sample {
  const entries = Object.entries(fields);
  const valueAt = (values: Values, index: number) =>
    Array.isArray(values) ? values[index % values.length] : values(index);
  return {
    table,
    set,
    columns: entries.map(([name, [kind]]) => column(name, kind)),
    rows: Array.from({ length: 60 }, (_, index) =>
      Object.fromEntries(entries.map(([name, [, values]]) => [name, valueAt(values, index)])),
    ),
  };
}

const days = (first: string, step: number) => (index: number) =>
  new Date(Date.parse(first) + index * step * 86_400_000).toISOString().slice(0, 10);

export const samples = {
  en: sample(
    'orders',
    { address: '12 Harbour Road' },
    {
      id: ['number', (index) => 1001 + index],
      status: ['text', ['open', 'cancelled', 'shipped', 'on_hold', 'refunded']],
      customer: [
        'text',
        ['ACME', "O'Neil & Sons", 'Globex Corporation', 'Initech', 'Café Zoë', 'Umbrella Ltd', 'ACME'],
      ],
      country: ['text', ['Canada', 'Germany', 'United Kingdom', 'USA']],
      total: ['number', [19.9, 50, 100, 250, 499.99, 500, 1500, 2400, 1.5, 75, 1200]],
      ordered_on: ['date', days('2023-11-02', 6)],
      email: ['text', (index) => (index % 9 === 4 ? null : `buyer${index}@${index % 8 ? 'mail.com' : 'example.test'}`)],
      address: ['text', ['3 Mill Lane']],
    },
  ),
  de: sample(
    'bestellungen',
    { adresse: 'Hafenstraße 12' },
    {
      nr: ['number', (index) => 4701 + index],
      status: ['text', ['offen', 'storniert', 'versandt', 'in Bearbeitung', 'zurückgestellt']],
      kunde: [
        'text',
        ['Müller GmbH', 'Bäckerei Groß', 'Schmidt & Söhne', 'Özdemir KG', 'Weiß AG', 'Müller GmbH', 'Nordwind'],
      ],
      stadt: ['text', ['München', 'Köln', 'Düsseldorf', 'Frankfurt am Main']],
      betrag: ['number', [19.9, 50, 100, 250, 99.5, 500, 1500, 2400, 1.5, 75, 1000]],
      bestelldatum: ['text', days('2023-11-02', 6)],
      telefon: ['text', (index) => (index % 9 === 2 ? '' : `089 ${55_000 + index}`)],
      adresse: ['text', ['Mühlenweg 3']],
    },
  ),
  tr: sample(
    'musteriler',
    { indirim: 10 },
    {
      kod: ['text', (index) => `M-${101 + index}`],
      durum: ['text', ['aktif', 'iptal', 'beklemede', 'askıda', 'pasif']],
      şehir: ['text', ['İstanbul', 'Ankara', 'İzmir', 'Diyarbakır', 'Çanakkale', 'Muğla', 'Şanlıurfa']],
      tür: ['text', ['bireysel', 'kurumsal', 'bayi']],
      bakiye: ['number', [0, 40, 200, 750, 1000, 2500, 12_000, -150, 320, 5000, 90]],
      kayıt_tarihi: ['date', days('2022-10-05', 13)],
      eposta: ['text', (index) => (index % 8 === 3 ? null : `kisi${index}@ornek.com`)],
      indirim: ['number', [0, 5]],
    },
  ),
  es: sample(
    'facturas',
    { responsable: 'Lucía Pérez' },
    {
      numero: ['number', (index) => 301 + index],
      estado: ['text', ['pagado', 'pendiente', 'anulado', 'vencido', 'en disputa']],
      provincia: ['text', ['Málaga', 'Cádiz', 'A Coruña', 'Madrid', 'León', 'Sevilla', 'Las Palmas']],
      moneda: ['text', ['EUR', 'USD', 'EUR', 'MXN']],
      importe: ['number', [15, 80, 120.5, 200, 600, 1000, 2000, 3500, 45, 900, 10_000]],
      vencimiento: ['timestamp', (index) => `${days('2024-01-03', 7)(index)} 09:30:00`],
      urgente: ['boolean', [false, false, true]],
      nif: ['text', (index) => (index % 11 === 5 ? null : `B${7_100_000 + index}`)],
      responsable: ['text', ['Jorge Ruiz', 'Ana Gómez']],
    },
  ),
  fr: sample(
    'abonnes',
    { formule: 'premium' },
    {
      id: ['number', (index) => 1 + index],
      état: ['text', ['actif', 'résilié', 'suspendu', "période d'essai", 'impayé']],
      ville: ['text', ['Paris', 'Lyon', 'Saint-Étienne', 'Besançon', 'Aix-en-Provence', 'Nîmes', 'Orléans']],
      pays: ['text', ['FR', 'BE', 'FR', 'CH']],
      âge: ['number', [16, 18, 25, 34, 47, 65, 72, 17, 29, 58, 80]],
      inscription: ['date', days('2021-06-01', 21)],
      téléphone: ['text', (index) => (index % 8 === 6 ? null : `06 11 22 ${3300 + index}`)],
      formule: ['text', ['basique', 'standard', 'famille']],
    },
  ),
};
