/* The one table: it sorts, filters and adds up, and keeps those choices in the state. */
"use strict";

/**
 * @typedef {object} Column
 * @property {string} name the member of a row
 * @property {CellType} type
 * @property {string} [label] in place of the name
 * @property {Cell} [total] of all rows, those left out too. A column without one is not added up.
 * @property {Cell} [whole] what its shares are of, if it has no total
 * @property {(row: Row) => Cell} [derive] computes the cell from others, for the totals as well
 * @property {(row: Row) => Child} [render] in place of the formatted cell
 */

/** @typedef {{columns: Column[], rows: Row[], omitted?: number}} TableData */

/**
 * @typedef {object} TableSpec
 * @property {string} id the prefix of its keys in the state
 * @property {() => TableData} data
 * @property {string} [sort] a column's name, after "-" for largest first; else the rows' own order
 * @property {number} [few] show only so many rows, and no totals
 * @property {boolean} [withoutShares]
 */

/** Laying out thousands of rows at each click would be felt. */
const ROWS_AT_A_TIME = 200;

const collator = new Intl.Collator("en", { numeric: true });

/** @param {Column} column */
function isTextual(column) {
	return column.type === "text" || column.type === "address";
}

/**
 * @param {Row} row
 * @param {Column} column
 */
function cellOf(row, column) {
	const cell = column.derive ? column.derive(row) : row[column.name];

	return cell === undefined ? null : cell;
}

/**
 * Rows without a value come last in both directions.
 * @param {Row[]} rows
 * @param {Column} column
 * @param {number} direction
 */
function sortRows(rows, column, direction) {
	rows.sort((first, second) => {
		const [a, b] = [cellOf(first, column), cellOf(second, column)];

		if (a === null || b === null)
			return Number(a === null) - Number(b === null);
		return direction * (column.type === "text" ? collator.compare(String(a), String(b)) : Number(a) - Number(b));
	});
}

/**
 * @param {HTMLElement} cell
 * @param {number} share
 */
function drawBar(cell, share) {
	cell.classList.add("bar");
	cell.style.setProperty("--share", `${100 * share}%`);
}

/**
 * @param {Row} row
 * @param {Column} column
 */
function tableCell(row, column) {
	const cell = cellOf(row, column);
	const text = formatCell(cell, column.type);
	const element = html("td", { class: column.type }, column.render && cell !== null ? column.render(row) : text);

	if (column.type === "text")
		element.title = text;
	element.classList.toggle("zero", !cell);
	return element;
}

/**
 * Adds a column of shares after the sorted one, or else after the first that can have shares.
 * @param {Column[]} columns
 * @param {Column | undefined} sorted
 */
function withShares(columns, sorted) {
	const shared = [...sorted ? [sorted] : [], ...columns]
		.find(column => column.type === "count" && Number(column.whole || column.total));

	return columns.flatMap(column => column !== shared ? [column] : [column, {
		name: "%", label: `% ${column.label || column.name}`, type: /** @type {CellType} */ ("percent"),
		derive: (/** @type {Row} */ row) => cellOf(row, column) === null ? null
			: 100 * Number(row[column.name]) / Number(column.whole || column.total),
	}]);
}

/**
 * @param {TableSpec} spec
 * @param {Column} column
 * @param {string} order
 */
function tableHeading(spec, column, order) {
	const [first, second] = isTextual(column) ? [column.name, `-${column.name}`] : [`-${column.name}`, column.name];
	const label = column.label || column.name;
	const sorts = button(label, () => setState({ [`${spec.id}.sort`]: order === first ? second : first }));
	const heading = html("th", { class: column.type, scope: "col" }, column.name === "%" ? label : sorts);

	sorts.id = `${spec.id}.sort:${column.name}`;
	if (order === first || order === second)
		heading.setAttribute("aria-sort", order === column.name ? "ascending" : "descending");
	return heading;
}

/**
 * Whether the total is the sum of the rows, as that of peaks is not.
 * @param {Column} column
 * @param {TableData} data
 */
function addsUp({ name, type, total }, { rows, omitted }) {
	const sum = sumOf(rows, row => row[name]);

	return sum === Number(total) || Boolean(omitted) && (type === "change" || sum < Number(total));
}

/**
 * @param {Column[]} columns
 * @param {TableData} data
 * @param {Row[] | null} matching the rows that pass the filter, if there is one
 */
function totalsRow(columns, data, matching) {
	const summed = columns.filter(column =>
		column.total !== undefined && column.total !== null && (!matching || addsUp(column, data)));
	/** @type {Row} */
	const totals = Object.fromEntries(summed.map(({ name, total }) =>
		[name, matching ? sumOf(matching, row => row[name]) : total || 0]));

	return summed.length ? [html("tfoot", {}, html("tr", {}, ...columns.map((column, i) => {
		const cell = cellOf(totals, column);

		return html("td", { class: column.type },
			cell !== null ? formatCell(cell, column.type) : i ? "" : matching ? "total of matches" : "total");
	})))] : [];
}

/**
 * @param {TableSpec} spec
 * @param {TableData} data
 * @param {number} matches
 * @param {number} limit
 */
function tableStatus(spec, { rows, omitted }, matches, limit) {
	const more = button("Show more", () => setState({ [`${spec.id}.rows`]: limit + 5 * ROWS_AT_A_TIME }));

	more.id = `${spec.id}.rows`;
	return [
		...matches < rows.length ? [`${formatCount(matches)} of ${formatCount(rows.length)} rows match. `] : [],
		...omitted ? [`${formatCount(omitted)} more rows are left out of the page. `] : [],
		...matches > limit ? [`The first ${formatCount(limit)} of ${formatCount(matches)} are shown. `, more] : [],
	];
}

/** @param {TableSpec} spec */
function dataTable(spec) {
	const table = html("table", { id: `${spec.id}-table` });
	const status = hint();

	watch(table, () => {
		const data = spec.data();
		const filter = param(`${spec.id}.filter`).toLowerCase();
		const order = choiceParam(`${spec.id}.sort`, data.columns.flatMap(({ name }) => [name, `-${name}`]),
			spec.sort || "");
		const sorted = data.columns.find(column => column.name === order.replace(/^-/, ""));
		const columns = spec.withoutShares ? data.columns : withShares(data.columns, sorted);
		const limit = spec.few || countParam(`${spec.id}.rows`, ROWS_AT_A_TIME);
		const rows = data.rows.filter(row => !filter || columns.some(column =>
			isTextual(column) && formatCell(cellOf(row, column), column.type).toLowerCase().includes(filter)));
		const fullBar = sorted && sorted.type === "count" ? largest(rows.map(row => Number(row[sorted.name]) || 0)) : 0;

		if (sorted)
			sortRows(rows, sorted, order === sorted.name ? 1 : -1);
		table.style.setProperty("--columns", String(columns.length));
		table.replaceChildren(
			html("thead", {}, html("tr", {}, ...columns.map(column => tableHeading(spec, column, order)))),
			fill(html("tbody"), {}, rows.slice(0, limit).map(row => html("tr", {}, ...columns.map(column => {
				const cell = tableCell(row, column);

				if (fullBar && column === sorted)
					drawBar(cell, Number(row[column.name]) / fullBar);
				return cell;
			})))),
			...spec.few ? [] : totalsRow(columns, data, filter ? rows : null));
		status.replaceChildren(...!data.rows.length ? ["There is none in the selection."]
			: spec.few ? [] : tableStatus(spec, data, rows.length, limit));
	});
	return [html("div", { class: "scroll", tabindex: 0 }, table), status];
}

/**
 * @param {string} title
 * @param {TableSpec} spec
 * @param {Child[]} controls
 * @param {Child[]} below
 */
function tableCard(title, spec, controls, ...below) {
	return card(title, [...controls, searchBox(`${spec.id}.filter`, "Filter")], ...dataTable(spec), ...below);
}
