/* The embedded data: named tables, as tools/analysis/html/document.c writes them. */
"use strict";

/** @typedef {string | number | boolean | null} Cell A count past 2^53 is a string of digits. */
/** @typedef {"text" | "count" | "change" | "address" | "percent" | "real" | "flag"} CellType */
/** @typedef {{name: string, type: CellType, total: Cell}} StoredColumn */
/** @typedef {{name: string, type: CellType, value: Cell}} Fact */
/** @typedef {{columns: StoredColumn[], rows: Cell[][], facts: Fact[], omitted: number}} StoredTable */
/** @typedef {Record<string, Cell>} Row */

/** @type {Record<string, StoredTable | undefined>} */
const tables = JSON.parse(elementById("data").textContent || "{}");

/**
 * A function that computes its value when that is first wanted.
 * @template T
 * @param {() => T} compute
 */
function lazy(compute) {
	/** @type {T[]} */
	let kept = [];

	return () => {
		kept = kept.length ? kept : [compute()];
		return kept[0];
	};
}

/**
 * A table's rows by column name. A table that the recording cannot give has none.
 * @param {string} name
 * @returns {Row[]}
 */
function rowsOf(name) {
	const table = tables[name];

	if (!table)
		return [];
	return table.rows.map(cells => {
		/** @type {Row} */
		const row = {};

		table.columns.forEach((column, i) => {
			row[column.name] = cells[i];
		});
		return row;
	});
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

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => Cell} valueOf
 */
function sumOf(items, valueOf) {
	return items.reduce((sum, item) => sum + Number(valueOf(item) || 0), 0);
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
	return Math.max(least, Math.min(value, most));
}

/** The machine, the program and the totals. */
const run = factsOf("run");
