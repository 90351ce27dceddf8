// A table that can be sorted, filtered and saved.
//
// A column is {title, value(row)}, and may have `group` (a heading above it), `note` (a line below its title),
// `left` (text, not numbers), `upright` (a narrow one), `cell(row)` (the attributes and content of its cell) and `sorted(row)`.

const ROWS_WITHOUT_FILTER = 12, MORE_ROWS = 200;
const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;
const columnName = (column) => [column.group, column.title].filter(Boolean).join(": ");
/** Text that may wrap, by preference after an underscore or a comma. */
const wrapped = (...content) => html("span", { class: "wrapped" }, content.flat().map(breakable));
const breakable = (text) => (typeof text === "string" ? text.split(/(?<=[_,/](?=\D))/).map((part, at) => [at > 0 && html("wbr"), part]) : text);
const isMissing = (value) => value === undefined || value === null || value === "" || Number.isNaN(value);

/** By `id`: the tables that are in the page. */
const tables = new Map();

class DataTable {
  /** `id` names it in the URL and `file` when saved. `saved()` gives the rows of the file if they are not those shown.
   *  `allColumns` are those that can be asked for, if `columns` leaves some out.
   *  `preview(rows, count)` chooses what is shown first, where that is not the first `limit` rows. */
  constructor(options) {
    Object.assign(this, { limit: Infinity, sortable: true, saveAs: "Save table", allColumns: options.columns, ...options });
    this.frame = html("div", { class: "scroll table", tabindex: 0, role: "region", "aria-label": this.title });
    this.filter = html("input", { type: "search", placeholder: "Filter rows", "aria-label": `Filter ${this.title}` });
    this.filter.hidden = !this.sortable || this.rows.length <= ROWS_WITHOUT_FILTER;
    this.filter.oninput = () => adjust({ [`${this.id}.filter`]: this.filter.value });
    this.count = html("span", { class: "note", role: "status" });
    this.more = button("Show more", () => {
      this.limit += MORE_ROWS;
      this.show();
    });
    this.widen = button("", () => go({ [`${this.id}.columns`]: this.columns === options.columns ? "all" : "" }));
    this.widen.hidden = this.allColumns.length === this.columns.length;
    const save = button(this.saveAs, async () => saveTable(this.file, await this.saved()), { class: "save" });
    this.node = html("div", { class: "data" }, this.frame, html("div", { class: "controls" }, this.filter, this.count, this.more, this.widen, save));
    tables.set(this.id, this);
    watch(["sort", "filter", "columns"].map((part) => `${this.id}.${part}`), () => {
      this.columns = viewed(`${this.id}.columns`) ? this.allColumns : options.columns;
      this.widen.textContent = this.columns === options.columns ? "All columns" : "Fewer columns";
      this.show();
    });
  }

  saved() {
    return [this.allColumns.map(columnName), ...this.rows.map((row) => this.allColumns.map((column) => column.value(row)))];
  }

  /** The column that the URL sorts by, and 1 or -1. */
  order() {
    const [, direction, name] = viewed(`${this.id}.sort`).match(/^(up|down):(.*)$/s) ?? [];
    return [this.columns.find((column) => columnName(column) === name), direction === "up" ? 1 : -1];
  }

  matching() {
    const words = this.filter.hidden ? [] : this.filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const texts = this.allColumns.filter((column) => column.left), [column, direction] = this.order();
    const has = (row, word) => texts.some((own) => `${own.value(row) ?? ""}`.toLowerCase().includes(word));
    const rows = words.length ? this.rows.filter((row) => words.every((word) => has(row, word))) : this.rows;
    if (!column) return rows;
    const compare = (a, b) => (typeof a === "number" ? a - b : naturalOrder(a, b));
    return rows.map((row) => [(column.sorted ?? column.value)(row), row])
      .sort(([a], [b]) => isMissing(a) - isMissing(b) || direction * compare(a, b)).map(([, row]) => row);
  }

  show() {
    this.filter.value = viewed(`${this.id}.filter`);
    const rows = this.matching(), focused = [...this.frame.querySelectorAll("button")].indexOf(document.activeElement);
    this.shown = this.preview && rows === this.rows ? this.preview(rows, this.limit) : rows.slice(0, this.limit);
    this.more.hidden = this.shown.length === rows.length;
    this.count.textContent = this.shown.length < this.rows.length ? `${whole(this.shown.length)} of ${counted(this.rows.length, "row")}` : "";
    refill(this.frame, this.built(this.columns)).querySelectorAll("button")[focused]?.focus();
  }

  built(columns) {
    const cell = (row, column, at) => {
      const [attributes, ...content] = column.cell ? column.cell(row) : [{}, column.value(row)];
      const inner = column.left ? wrapped(content) : content;
      const node = at ? html("td", attributes, inner) : html("th", { scope: "row", ...attributes }, inner);
      node.classList.toggle("left", Boolean(column.left));
      node.classList.toggle("opens", at > 0 && column.group !== columns[at - 1].group);
      return node;
    };
    const rows = this.shown.map((row) => html("tr", {}, columns.map((column, at) => cell(row, column, at))));
    const head = html("thead", {}, groupHeadings(columns), html("tr", {}, columns.map((column) => this.heading(column))));
    return html("table", {}, head, html("tbody", {}, rows));
  }

  heading(column) {
    const [sorted, direction] = this.order(), isSorted = sorted === column;
    const sort = () => go({ [`${this.id}.sort`]: `${isSorted && direction > 0 ? "down" : "up"}:${columnName(column)}` });
    const state = isSorted ? { "aria-sort": direction > 0 ? "ascending" : "descending" } : {};
    return html("th", { scope: "col", class: column.left ? "left" : column.upright ? "upright" : "", ...state },
      wrapped(this.sortable ? button(breakable(column.title), sort, { title: "Sort by this column" }) : column.title, column.note && html("small", {}, ` ${column.note}`)));
  }
}

function groupHeadings(columns) {
  if (!columns.some((column) => column.group)) return null;
  const firsts = range(0, columns.length).filter((at) => at < 2 || columns[at].group !== columns[at - 1].group);
  return html("tr", { class: "groups" }, firsts.map((first, at) => {
    const { group } = columns[first], colspan = (firsts[at + 1] ?? columns.length) - first;
    return html("th", { scope: "colgroup", colspan, class: group ? "opens" : "" }, html("span", {}, group));
  }));
}
