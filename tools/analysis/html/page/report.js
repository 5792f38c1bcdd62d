/* The embedded data: named tables, as tools/analysis/html/document.c writes them. */
"use strict";

/** @typedef {string | number | boolean | null} Cell A count past 2^53 is a string of digits. */
/** @typedef {"text" | "count" | "address" | "percent" | "real" | "flag"} CellType */
/** @typedef {{name: string, type: CellType, total: Cell}} Column */
/** @typedef {{name: string, type: CellType, value: Cell}} Fact */
/** @typedef {{columns: Column[], rows: Cell[][], facts: Fact[], omitted: number}} Table */
/** @typedef {Record<string, Cell>} Row */

/** @type {Record<string, Table | undefined>} */
const tables = JSON.parse(elementById("data").textContent || "{}");

/**
 * A table's rows by column name. A table that the recording cannot give has none.
 * @param {string} name
 * @returns {Row[]}
 */
function rowsOf(name) {
	const table = tables[name];

	if (!table)
		return [];
	return table.rows.map(row =>
		Object.fromEntries(table.columns.map((column, i) => [column.name, row[i]])));
}

/**
 * @param {string} name
 * @returns {Row}
 */
function factsOf(name) {
	const table = tables[name];

	return Object.fromEntries((table ? table.facts : []).map(fact => [fact.name, fact.value]));
}

/**
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 */
function groupBy(items, keyOf) {
	/** @type {Map<K, T[]>} */
	const groups = new Map();

	for (const item of items) {
		const group = groups.get(keyOf(item)) || [];

		group.push(item);
		groups.set(keyOf(item), group);
	}
	return groups;
}

/**
 * Math.max(...numbers) overflows the stack on long lists.
 * @param {number[]} numbers
 */
function largest(numbers) {
	return numbers.reduce((a, b) => Math.max(a, b), 0);
}

/** The machine, the program and the totals. */
const run = factsOf("run");
