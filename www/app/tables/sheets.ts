// In a worker: files into tables, and a preview of them.
import {
  type Cell,
  type ReadTableOptions,
  readTable,
  type SkippedLine,
  type Table,
  tableFromCells,
} from "mlp-retrain/slim";
import { guessRoles } from "./guess.js";
import type { Role } from "./roles.js";

export type Source = { files: File[]; options: ReadTableOptions };

/** Tables by the name of their file or sheet. */
export type Sheets = Map<string, Table>;

export interface Preview {
  tables: number;
  rowCount: number;
  /** Sheets of a workbook that are not like its longest one. */
  leftOut: string[];
  /** The rest describes the first table. */
  name: string;
  columns: string[];
  units: string[];
  rows: string[][];
  skipped: SkippedLine[];
  roles: Role[];
}

const PREVIEW_ROWS = 4;

/** Runs `job`, and puts `name` before any error's message. */
export async function within(name: string, job: () => unknown): Promise<void> {
  try {
    await job();
  } catch (error) {
    const { message, code } = error as Error & { code?: string };
    throw Object.assign(new Error(`${name}: ${message}`), { code });
  }
}

async function readWorkbook(file: File, { encoding, delimiter, ...options }: ReadTableOptions, leftOut: string[]) {
  const { default: readXlsx } = await import("read-excel-file/universal");
  const sheets = await readXlsx(await file.arrayBuffer());
  const longest = sheets.reduce((best, sheet) => (sheet.data.length > best.data.length ? sheet : best));
  const main = tableFromCells(longest.data as Cell[][], options);
  return sheets.flatMap(({ sheet, data }): [string, Table][] => {
    try {
      const table = data === longest.data ? main : tableFromCells(data as Cell[][], options);
      if (String(table.columns) === String(main.columns)) return [[sheet, table]];
    } catch {
      // A sheet of notes is no table. The preview names it, like one with other columns.
    }
    leftOut.push(sheet);
    return [];
  });
}

export async function readSheets({ files, options }: Source): Promise<{ sheets: Sheets; preview: Preview }> {
  const [sheets, leftOut]: [Sheets, string[]] = [new Map(), []];
  for (const file of files) {
    await within(file.name, async () => {
      const tables: [string, Table][] = /\.xlsx$/i.test(file.name)
        ? await readWorkbook(file, options, leftOut)
        : [["", readTable(await file.arrayBuffer(), options)]];
      for (const [sheet, table] of tables) {
        const stem = file.name.replace(/\.[^.]*$/, "");
        const name = tables.length === 1 ? stem : files.length === 1 ? sheet : `${stem} ${sheet}`;
        if (sheets.has(name)) throw new Error(`another file is also named “${name}”`);
        sheets.set(name, table);
      }
    });
  }
  const tables = [...sheets.values()];
  const [[name, { columns, units, skipped }]] = sheets;
  const rowCount = tables.reduce((sum, table) => sum + table.rowCount, 0);
  const [rows, roles] = [tables[0].preview(PREVIEW_ROWS), guessRoles(tables[0], tables.length === 1)];
  return { sheets, preview: { tables: tables.length, rowCount, leftOut, name, columns, units, rows, skipped, roles } };
}
