/** Replaces control characters, so that untrusted text cannot inject terminal escape sequences. */
export const sanitizeText = (text: string): string => text.replace(/\p{Cc}/gu, '\uFFFD');

export const sanitizeMultilineText = (text: string): string => text.split('\n').map(sanitizeText).join('\n');

/** @param alignRight For each column, whether it is right-aligned. */
export function printTable(rows: readonly (readonly string[])[], alignRight: readonly boolean[] = []): void {
  const columnWidths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) columnWidths[column] = Math.max(columnWidths[column] ?? 0, cell.length);
  }
  const formatCell = (cell: string, column: number): string => {
    const text = sanitizeText(cell);
    const width = columnWidths[column] ?? 0;
    return alignRight[column] ? text.padStart(width) : text.padEnd(width);
  };
  for (const row of rows) console.log(row.map(formatCell).join('  ').trimEnd());
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}
