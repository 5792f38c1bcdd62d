/* Tables that can be sorted and filtered. */
"use strict";

/** Laying out thousands of rows at each click would be felt. */
const ROWS_AT_A_TIME = 200;

/** @type {Record<string, string | undefined>} What the names of the columns do not tell. */
const TABLE_LEGENDS = {
	functions: "Costs are without callees. The columns after the misses are cycles, by cause.",
	objects: "Data accesses only. The columns after dmisses are stall cycles, by cause.",
	stacks: "Sizes are in bytes. The function and line are where the stack was deepest.",
	heap: "Lifetimes are in cycles. A leaked block is one that was not freed when the run ended.",
	interrupts: "Times are in cycles. The function, line and task are those that held off the worst one.",
	latencies: "Latencies are in cycles.",
	masked: "The longest stretch for which SR masked each kind of interrupt, whether or not one arrived.",
};

/** Kinds of cost. A run that had none of one needs no column for it, whereas 0 leaks is news. */
const SPARSE_COLUMNS = ["imisses", "dmisses", "tlbmisses", "l2misses", "rowmisses",
	...rowsOf("causes").map(row => row.cause)];

/**
 * @param {Table} table
 * @param {number} column
 */
function isWorthShowing(table, column) {
	const { name, total } = table.columns[column];

	if (name === "issue")
		return false; // the same as fetches
	return SPARSE_COLUMNS.includes(name) ? Boolean(total) : table.rows.some(row => row[column] !== null);
}

/**
 * @param {Cell} a
 * @param {Cell} b
 * @param {CellType} type
 */
function compareCells(a, b, type) {
	if (a === null || b === null)
		return Number(b === null) - Number(a === null);
	return type === "text" ? String(a).localeCompare(String(b), "en", { numeric: true })
		: Number(a) - Number(b);
}

/**
 * @param {Cell} cell
 * @param {Column} column
 * @param {number} fullBar the value that fills the cell with a bar, or 0 for no bar
 */
function tableCell(cell, column, fullBar) {
	const text = formatCell(cell, column.type);
	const element = html("td", { class: column.type },
		column.name === "function" ? sourceLink(text) : text);

	if (column.type === "text")
		element.title = text;
	element.classList.toggle("zero", !cell);
	if (fullBar)
		drawBar(element, Number(cell) / fullBar);
	else if (column.name === "percent")
		drawBar(element, Number(cell) / 100);
	return element;
}

/**
 * @param {HTMLElement} cell
 * @param {number} share
 */
function drawBar(cell, share) {
	cell.classList.add("bar");
	cell.style.setProperty("--share", `${100 * share}%`);
}

class SortableTable {
	/**
	 * @param {Table} table
	 * @param {string} sortedBy a column's name; any other keeps the order of the rows
	 * @param {string[]} [only] the columns to show; otherwise all that have something in them
	 */
	constructor(table, sortedBy, only, limit = ROWS_AT_A_TIME) {
		const names = table.columns.map(column => column.name);

		this.table = table;
		this.shown = only ? only.map(name => names.indexOf(name)).filter(i => i >= 0)
			: names.map((_, i) => i).filter(i => isWorthShowing(table, i));
		this.sorted = names.indexOf(sortedBy);
		this.descending = true;
		this.filter = "";
		this.limit = limit;
		this.headings = this.shown.map(i => html("th", { class: table.columns[i].type },
			button(names[i], () => this.sortBy(i))));
		this.body = html("tbody");
		this.more = button("Show more", () => {
			this.limit += 5 * ROWS_AT_A_TIME;
			this.draw();
		});
		this.status = html("span");
		this.element = html("table", {}, html("thead", {}, html("tr", {}, ...this.headings)), this.body);
		this.draw();
	}

	/** @param {number} column */
	sortBy(column) {
		this.descending = column === this.sorted ? !this.descending
			: !["text", "address"].includes(this.table.columns[column].type);
		this.sorted = column;
		this.draw();
	}

	matchingRows() {
		const { columns, rows } = this.table;
		const { sorted } = this;
		const matching = rows.filter(row => !this.filter || this.shown.some(i =>
			["text", "address"].includes(columns[i].type) &&
			formatCell(row[i], columns[i].type).toLowerCase().includes(this.filter)));

		if (sorted >= 0)
			matching.sort((a, b) => (this.descending ? -1 : 1) *
				compareCells(a[sorted], b[sorted], columns[sorted].type));
		return matching;
	}

	draw() {
		const { columns, omitted } = this.table;
		const rows = this.matchingRows();
		const fullBar = this.sorted >= 0 && columns[this.sorted].type === "count"
			? largest(rows.map(row => Number(row[this.sorted]))) : 0;

		this.headings.forEach((heading, i) => {
			heading.ariaSort = this.shown[i] !== this.sorted ? null
				: this.descending ? "descending" : "ascending";
		});
		this.body.replaceChildren(...rows.slice(0, this.limit).map(row => html("tr", {},
			...this.shown.map(i => tableCell(row[i], columns[i], i === this.sorted ? fullBar : 0)))));
		this.more.hidden = rows.length <= this.limit;
		this.status.textContent =
			`${formatCount(this.body.rows.length)} of ${formatCount(this.table.rows.length)} rows. ` +
			(omitted ? `${formatCount(omitted)} more were left out of this page; totals include them. ` : "");
	}

	addTotals() {
		const columns = this.shown.map(i => this.table.columns[i]);

		if (columns.some(column => column.total !== null))
			this.element.append(html("tfoot", {}, html("tr", {}, ...columns.map((column, i) =>
				html("td", { class: column.type }, column.total !== null
					? formatCell(column.total, column.type) : i ? "" : "total")))));
	}
}

/**
 * No card if the recording cannot give the table.
 * @param {string} title
 * @param {string} name
 * @param {string} sortedBy
 */
function tableCard(title, name, sortedBy = "") {
	const table = tables[name];

	if (!table)
		return [];

	const facts = html("div", { class: "facts" }, ...table.facts.filter(fact => fact.value !== null)
		.map(fact => html("span", {}, muted(`${fact.name}: `), formatCell(fact.value, fact.type))));

	if (!table.rows.length)
		return [card(title, [], muted("None were found in this run."), facts)];

	const view = new SortableTable(table, sortedBy);
	const filter = searchBox("Filter", text => {
		view.filter = text;
		view.draw();
	});

	view.element.id = name;
	view.addTotals();
	return [card(title, [filter], html("div", { class: "scroll" }, view.element), facts,
		html("p", { class: "hint" }, `${TABLE_LEGENDS[name] || ""} `, view.status, view.more))];
}
