import { type Cell, isNumeric, type Rows } from "../api/sql";
import { download } from "../ui/download";

/** A spreadsheet runs a cell that starts so, even in quotes and after spaces. */
const FORMULA = /^([\t\r\n]|\s*[=+\-@＝＋－＠])/;
/** A signed number, or a telephone's. Neither has an operator, a function or a reference in it. */
const NUMBER = /^[+-](\d[\d ]*|\d{1,3}(,\d{3})+|(?=\.\d))(\.\d+)?(e[+-]?\d+|%)?$/i;
/** Without it, Excel does not take the file for UTF-8. */
const BYTE_ORDER_MARK = "\ufeff";

function field(cell: Cell, numeric: boolean): string {
  if (cell === null) return "";
  if (numeric && /^-?\d/.test(cell)) return cell;
  return `"${FORMULA.test(cell) && !NUMBER.test(cell) ? "'" : ""}${cell.replaceAll('"', '""')}"`;
}

export function downloadCsv({ columns, rows }: Rows): void {
  const header = columns.map((column) => field(column.name, false));
  const lines = rows.map((row) => `${row.map((cell, i) => field(cell, isNumeric(columns[i]))).join(",")}\r\n`);
  download("result.csv", "text/csv", [BYTE_ORDER_MARK, `${header.join(",")}\r\n`, ...lines]);
}
