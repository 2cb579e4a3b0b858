import { type Cell, type Column, isNumeric } from "../api/sql";
import { shortened } from "./format";

const LONGEST_CELL = 2000;

export function Grid({ columns, rows, label }: { columns: Column[]; rows: Cell[][]; label: string }) {
  const align = (i: number) => (isNumeric(columns[i]) ? "number" : undefined);
  return (
    <div class="scroll" tabIndex={0} role="region" aria-label={label}>
      <table class="grid">
        <thead>
          <tr>
            <th class="index">
              <span class="unseen">Row</span>
            </th>
            {columns.map((column, i) => (
              <th key={i} class={align(i)}>
                {column.name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, number) => (
            <tr key={number}>
              <th class="index" scope="row">
                {number + 1}
              </th>
              {row.map((cell, i) => (
                <td key={i} class={align(i)}>
                  {cell === null ? <i>NULL</i> : <div>{shortened(cell, LONGEST_CELL)}</div>}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
