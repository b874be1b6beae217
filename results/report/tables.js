// Sorts, filters and pages each long table, from the JSON beside it. Users' text only ever becomes textContent.

const firstPage = 12;
const laterPage = 100;

const comparisons = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "=": (a, b) => a === b,
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
};

// A filter is terms, each of which is "column operator value" or a word. Quotes keep spaces in any of them.
const term = /(?:("[^"]*"|[^\s<>=!]+)\s*(<=|>=|==|!=|[<>=])\s*)?("[^"]*"|[^\s<>=!]+)/g;

const collator = new Intl.Collator("en", { numeric: true });

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function unquoted(text) {
  return text.replace(/^"(.*)"$/, "$1");
}

function toNumber(text) {
  return Number(text.replace(/Inf$/, "Infinity").replace("−", "-"));
}

// Gives a column its values: numbers in full, text, or null.
function withValues(column) {
  const values = (column.exact ?? column.shown).map((text) => (column.numeric ? toNumber(text) : text));
  for (const row of column.nulls ?? []) {
    values[row] = null;
  }
  return { ...column, values };
}

// Returns a test of a row for one term, or throws what is wrong with it.
function condition(columns, name, operator, text) {
  if (operator === undefined) {
    const word = text.toLowerCase();
    return (row) => columns.some((column) => column.shown[row].toLowerCase().includes(word));
  }
  const column = columns.find((column) => column.name === unquoted(name));
  if (column === undefined) {
    throw new Error(`There is no column ${name}.`);
  }
  const compare = comparisons[operator];
  if (text === "NULL") {
    return (row) => compare(column.values[row], null);
  }
  const wanted = column.numeric ? toNumber(text) : text;
  if (Number.isNaN(wanted)) {
    throw new Error(`${name} holds numbers, and ${text} is not one.`);
  }
  // A number is also equal to what the page shows of it.
  const isEquality = ["=", "==", "!="].includes(operator);
  const value = (row) => (isEquality && column.shown[row] === text ? wanted : column.values[row]);
  return (row) => column.values[row] !== null && compare(value(row), wanted);
}

// Orders rows by a column, upwards for a direction of 1 and downwards for -1. NULL comes last either way.
function byColumn({ values, numeric }, direction) {
  return (a, b) => {
    if (values[a] === null || values[b] === null) {
      return (values[a] === null) - (values[b] === null);
    }
    const order = numeric ? (values[a] > values[b]) - (values[a] < values[b]) : collator.compare(values[a], values[b]);
    return direction * order;
  };
}

class LongTable {
  constructor(section, data) {
    this.columns = data.columns.map(withValues);
    this.all = [...this.columns[0].shown.keys()];
    this.last = data.last;
    this.order = null;
    this.body = section.querySelector("tbody");
    this.headers = [...section.querySelectorAll("th")];
    this.headers.forEach((header, index) => {
      header.replaceChildren(element("button", { onclick: () => this.sortBy(index) }, header.textContent));
    });
    this.addTools(section.querySelector(".scroll"));
    this.select();
  }

  addTools(table) {
    const oninput = () => this.select();
    const example = this.columns.findLast((column) => column.numeric);
    const placeholder = example ? `Filter: a word, or ${example.name} > 0` : "Filter";
    this.filter = element("input", { type: "search", ariaLabel: "Filter", placeholder, oninput });
    this.filter.autocapitalize = "off";
    this.lastOnly = element("input", { type: "checkbox", checked: this.last !== undefined, oninput });
    const lastLabel = element("label", { className: "note", hidden: !this.last });
    lastLabel.append(this.lastOnly, " last checkpoint only");
    this.status = element("span", { className: "note", role: "status" });
    this.more = element("button", { onclick: () => this.show(this.body.rows.length + laterPage) }, "Show more");
    table.before(element("p", { className: "tools" }, this.filter, lastLabel));
    table.after(element("p", { className: "tools" }, this.status, this.more));
  }

  // Clicks on one header sort upwards, then downwards, and then not at all.
  sortBy(index) {
    const next = { ascending: "descending", descending: "none" }[this.headers[index].ariaSort] ?? "ascending";
    for (const header of this.headers) {
      header.ariaSort = header === this.headers[index] ? next : null;
    }
    this.order = next === "none" ? null : byColumn(this.columns[index], next === "ascending" ? 1 : -1);
    this.select();
  }

  select() {
    try {
      const tests = [...this.filter.value.matchAll(term)].map(([, name, operator, text]) =>
        condition(this.columns, name, operator, unquoted(text)),
      );
      const candidates = this.lastOnly.checked ? this.last : this.all;
      this.rows = candidates.filter((row) => tests.every((test) => test(row)));
    } catch (mistake) {
      this.rows = [];
      this.show(0);
      this.status.textContent = mistake.message;
      return;
    }
    if (this.order) {
      this.rows.sort(this.order);
    }
    this.show(firstPage);
  }

  show(count) {
    const cell = (column, row) => {
      const title = column.exact && column.values[row] !== null ? column.exact[row] : "";
      return element("td", { title }, column.shown[row]);
    };
    const line = (row) => element("tr", {}, ...this.columns.map((column) => cell(column, row)));
    const shown = this.rows.slice(0, count);
    this.body.replaceChildren(...shown.map(line));
    const chosen = this.rows.length < this.all.length ? `, chosen from ${this.all.length}` : "";
    this.status.textContent = `${shown.length} of ${this.rows.length} rows${chosen}`;
    this.more.hidden = shown.length === this.rows.length;
  }
}

for (const data of document.querySelectorAll('script[type="application/json"]')) {
  new LongTable(data.parentElement, JSON.parse(data.textContent));
}
