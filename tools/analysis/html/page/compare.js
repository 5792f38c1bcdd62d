/* Two recordings side by side: the baseline of --compare, and the one that the page is about. */
"use strict";

const COMPARED_KEYS = ["functions", "lines", "objects", "tasks"];

/** @type {Column} */
const RELATIVE_CHANGE = {
	name: "relative", label: "change %", type: "percent",
	derive: row => Number(row.baseline) ? 100 * Number(row.change) / Number(row.baseline) : null,
};

/**
 * @param {Row} [totals]
 * @returns {Column[]}
 */
function comparedColumns(totals = {}) {
	/** @param {Row} row */
	const render = row => html("span", { class: Number(row.change) > 0 ? "danger" : row.change ? "gain" : "" },
		formatChange(row.change));

	return [{ name: "baseline", type: "count", total: totals.baseline },
		{ name: "now", label: "this run", type: "count", total: totals.now },
		{ name: "change", type: "change", total: totals.change, render }, RELATIVE_CHANGE];
}

/**
 * @param {Row} row of a table of --compare
 * @param {string} metric
 * @returns {Row}
 */
function sideBySide(row, metric) {
	return { baseline: row[`baseline_${metric}`], now: row[metric], change: row[`change_${metric}`] };
}

/**
 * @param {string} name of a table
 * @returns {Row}
 */
function totalsOf(name) {
	return Object.fromEntries((tables[name] || { columns: [] }).columns.map(column => [column.name, column.total]));
}

/**
 * Those that either recording has any of.
 * @param {string} name of a table
 */
function comparedMetrics(name) {
	const totals = totalsOf(name);

	return Object.keys(totals).filter(metric => `change_${metric}` in totals && metric !== "issue" &&
		(totals[metric] || totals[`baseline_${metric}`]));
}

/** @param {string[]} metrics */
function comparedTotals(metrics) {
	const totals = totalsOf("compared_tasks");

	return {
		columns: [{ name: "metric", type: /** @type {CellType} */ ("text") }, ...comparedColumns()],
		rows: metrics.map(metric => ({ metric, ...sideBySide(totals, metric) })),
	};
}

/** @returns {TableData} */
function comparedMachines() {
	/** @type {[string, (machine: Row) => Cell][]} */
	const parts = [
		["program", machine => machine.program], ["cores", machine => machine.cores],
		["timing", machine => machine.timing], ["clock", describeClock],
		["I-cache", machine => describeCache(machine, "icache")],
		["D-cache", machine => describeCache(machine, "dcache")],
		["L2 cache", machine => describeCache(machine, "l2")],
	];

	return {
		columns: [{ name: "part", type: "text" }, { name: "baseline", type: "text" },
			{ name: "now", label: "this run", type: "text" }],
		rows: parts.map(([part, describe]) => ({ part, baseline: describe(factsOf("baseline")), now: describe(run) })),
	};
}

function comparedCausesCard() {
	const totals = totalsOf("compared_tasks");
	const before = Object.fromEntries(Object.keys(totals).map(metric => [metric, totals[`baseline_${metric}`]]));
	const bars = [{ label: "baseline", parts: causeParts(before) }, { label: "this run", parts: causeParts(totals) }];
	const causes = CAUSES.filter(cause => totals[cause] || before[cause]);

	return new Chart({
		id: "compared-causes", label: "Cycles by cause in both recordings",
		picture: width => stackedBars(bars, width), numbers: () => comparedTotals(causes),
	}).card("Where the cycles went", [wholeRunMark()], html("div", { class: "legend" }, ...causes.map(cause =>
		legendEntry(seriesColour(CAUSES.indexOf(cause)), `${cause} `,
			muted(formatChange(totals[`change_${cause}`]))))));
}

function changesCard() {
	const keys = COMPARED_KEYS.filter(key => tables[`compared_${key}`]);
	const name = `compared_${choiceParam("compare.by", keys)}`;
	const metrics = comparedMetrics(name).filter(metric => !CAUSES.includes(metric));
	const metric = choiceParam("compare.metric", metrics);
	const { columns: [key], rows, omitted } = storedData(name);
	const data = {
		omitted,
		columns: [...key ? [key] : [], ...comparedColumns(sideBySide(totalsOf(name), metric))],
		rows: rows.map(row => /** @type {Row} */ ({ [key.name]: row[key.name], ...sideBySide(row, metric) }))
			.sort((a, b) => Math.abs(Number(b.change)) - Math.abs(Number(a.change))),
	};
	const options = `--compare ${shellWord(String(factsOf("baseline").recording))} --by ${key ? key.name : "task"}` +
		`${name === "compared_objects" ? " --where 'kind!=fetch'" : ""} --sort ${metric}`;

	return [tableCard("What changed", { id: "changes", data: () => data, withoutShares: true },
		[wholeRunMark(), choices("compare.by", keys), choices("compare.metric", metrics)],
		hint("The largest changes come first. ", command(`mprofiler ${options}`)))];
}

function compareView() {
	const baseline = factsOf("baseline");
	const metrics = comparedMetrics("compared_tasks").filter(metric => !CAUSES.includes(metric));

	return [
		...baseline.complete ? [] : [notice("The baseline was cut short, so it counts only up to the cut.")],
		html("div", { class: "columns" },
			card("Totals", [wholeRunMark()],
				...dataTable({ id: "compared-totals", data: () => comparedTotals(metrics) })),
			card(`Against ${baseline.recording}`, [],
				...dataTable({ id: "compared-machines", data: comparedMachines }))),
		comparedCausesCard(), live(changesCard),
	];
}
