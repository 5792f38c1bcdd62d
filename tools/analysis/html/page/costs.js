/* Tables of what the scope cost (scope.js), and tables that the commands print as they are. */
"use strict";

/** The causes of cycles. */
const CAUSES = rowsOf("causes").map(row => String(row.cause));

/**
 * @param {string} cube
 * @param {Row[]} rows
 * @returns {Column[]}
 */
function metricColumns(cube, rows) {
	return metricsOf(cube).map(name => name === "inclusive"
		? { name, type: "count", whole: sumOf(rows, row => row.cycles) }
		: { name, type: "count", total: sumOf(rows, row => row[name]) });
}

/**
 * @param {TableData} data
 * @param {string[]} names
 * @returns {TableData} with only those columns, in that order
 */
function pickColumns(data, names) {
	return { ...data, columns: names.flatMap(name => data.columns.filter(column => column.name === name)) };
}

/**
 * @template K
 * @param {string} cube
 * @param {(row: number[]) => K} groupOf
 * @param {(group: K) => Row} namesOf
 * @param {Column[]} nameColumns
 * @returns {TableData}
 */
function costsBy(cube, groupOf, namesOf, nameColumns) {
	const rows = [...sumInScope(cube, groupOf)].map(([group, sums]) => ({ ...sums, ...namesOf(group) }));

	return { rows, columns: [...nameColumns, ...metricColumns(cube, rows)] };
}

/** @param {number[]} row */
function keyOfRow(row) {
	return row[AT_KEY];
}

/** @type {Column} */
const FUNCTION_COLUMN = { name: "function", type: "text", render: row => sourceLink(String(row.function)) };

function functionCosts() {
	const data = costsBy("function_costs", keyOfRow,
		key => ({ function: functions()[key].label, calls: functions()[key].calls }),
		[FUNCTION_COLUMN, { name: "calls", type: "count" }]);
	const first = ["function", "cycles", "inclusive", ...isNarrowed() ? [] : ["calls"]];

	// Calls of code without a symbol count under the address at which they entered it.
	for (const row of data.rows.filter(each => !each.inclusive))
		row.inclusive = row.calls = null;
	return pickColumns(data, [...first, ...metricsOf("function_costs").filter(name => !first.includes(name))]);
}

/** @param {string} key of ACTOR_KEYS */
function actorCosts(key) {
	const data = costsBy("function_costs", row => actors[row[AT_ACTOR]][key], name => ({ [key]: name }),
		[{ name: key, type: "text", render: row => link({ [key]: String(row[key]) }, String(row[key])) }]);

	return { ...data, columns: data.columns.filter(column => column.name !== "inclusive") };
}

function lineCosts() {
	const lines = rowsOf("lines");
	const others = `(${formatCount((tables.lines || { omitted: 0 }).omitted)} lines that the page lacks)`;

	return costsBy("line_costs", keyOfRow, key => lines[key]
		? { line: lines[key].line, function: functions()[Number(lines[key].function)].label }
		: { line: others, function: null },
	[{ name: "line", type: "text", render: row => lineLink(row.line, row.function) }, FUNCTION_COLUMN]);
}

const objectNames = lazy(() => rowsOf("objects").map(row => String(row.object)));

/** @param {string} name */
function objectLink(name) {
	return objectNames().includes(name) && name !== "(none)" ? link(frameObject(name), name) : name;
}

function objectCosts() {
	return costsBy("object_costs", keyOfRow, key => ({ object: objectNames()[key] }),
		[{ name: "object", type: "text", render: row => objectLink(String(row.object)) }]);
}

/** @param {string[]} keys "region", and perhaps "section" */
function placeCosts(...keys) {
	const places = rowsOf("places");

	return costsBy("place_costs",
		row => places.findIndex(place => keys.every(key => place[key] === places[row[AT_KEY]][key])),
		index => places[index], keys.map(name => ({ name, type: "text" })));
}

/**
 * A card with a table of the scope's costs, and the command that prints the same.
 * @param {string} title
 * @param {TableSpec} spec
 * @param {{cube: string, by: string, legend: string, only?: string[]}} source
 */
function costsCard(title, spec, { cube, by, legend, only = [] }) {
	return tables[cube] ? [wideningNotice(cube), tableCard(title, spec, [],
		live(() => [hint(`${legend} `, command(`mprofiler --by ${by}${whereOption(cube, ...only)}`))]))] : [];
}

/** Columns of the commands' tables that name a function, each with the column of its line. */
const CODE_COLUMNS = new Map([
	["function", "line"], ["entry", ""], ["interrupted", "interrupted_line"], ["taken_in", "taken_line"],
	["begun_in", "begin_line"], ["ended_in", "end_line"], ["begin_caller", ""], ["end_caller", ""],
]);

/** Columns of cycles at which something began, each with the column of its length. */
const CYCLE_COLUMNS = new Map([["wait_cycle", "longest_wait"], ["begin_cycle", "cycles"], ["taken_cycle", ""]]);

/**
 * Makes what a cell names lead to the view of it.
 * @param {Column} column
 * @returns {Column}
 */
function withLinks(column) {
	const { name, type } = column;
	const [code] = [...CODE_COLUMNS].find(([, line]) => line === name) || [];
	const length = CYCLE_COLUMNS.get(name);

	if (type === "text" && CODE_COLUMNS.has(name))
		return { ...column, render: row => sourceLink(String(row[name]), row[CODE_COLUMNS.get(name) || ""]) };
	if (type === "text" && code)
		return { ...column, render: row => lineLink(row[name], row[code]) };
	if (["object", "evicted_by"].includes(name))
		return { ...column, render: row => objectLink(String(row[name])) };
	if (length !== undefined)
		return { ...column, render: row => timelineLink(Number(row[name]), Number(row[length])) };
	return column;
}

/**
 * A table as it is stored, without its empty columns.
 * @param {string} name
 * @returns {TableData}
 */
function storedData(name) {
	const { columns, omitted } = tables[name] || { columns: [], omitted: 0 };
	const rows = rowsOf(name);

	return {
		rows, omitted,
		columns: columns.filter(column => column.name !== "%" && rows.some(row => row[column.name] !== null))
			.map(withLinks),
	};
}

/**
 * The caveats that the command prints under this table, a line for each.
 * @param {string} name
 */
function tableNotes(name) {
	return (tables[name] || { facts: [] }).facts.filter(fact => fact.name === "note")
		.map(fact => notice(String(fact.value).replace(/(^|\. )Note that (.)/g,
			(_, before, first) => (before && ".\n") + first.toUpperCase())));
}

/**
 * A card with the table of a command, which covers the whole run. None if the recording lacks it.
 * @param {string} title
 * @param {string} name
 * @param {{legend: string, option: string, data?: () => TableData, sort?: string}} about
 */
function storedCard(title, name, { legend, option, data = () => storedData(name), sort }) {
	const table = tables[name];

	if (!table)
		return [];

	const facts = table.facts.filter(fact => fact.value !== null && fact.name !== "note")
		.map(fact => html("span", {}, muted(`${fact.name}: `), formatCell(fact.value, fact.type)));
	const below = [html("div", { class: "legend" }, ...facts), ...tableNotes(name)];

	return [table.rows.length
		? tableCard(title, { id: name, data: lazy(data), sort }, [wholeRunMark()], ...below,
			hint(`${legend} `, command(`mprofiler ${option}`)))
		: card(title, [], muted("None were found in this run."), ...below)];
}
