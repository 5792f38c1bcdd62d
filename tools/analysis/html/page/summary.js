/* The first view: the totals, where the cycles went, and who spent most. */
"use strict";

/**
 * @param {string} label
 * @param {string} value
 * @param {string} detail
 */
function tile(label, value, detail) {
	return html("div", { class: "tile" }, muted(label), html("strong", {}, value), muted(detail));
}

/**
 * @param {string} label
 * @param {Cell} misses
 * @param {number} accesses
 */
function missTile(label, misses, accesses) {
	return Number(misses)
		? [tile(label, formatCount(misses), `${formatShare(misses, accesses, 2)} miss rate`)] : [];
}

function totalsTiles() {
	const fetches = Number(run.fetches);
	const data = Number(run.reads) + Number(run.writes);
	const timed = "cycles" in run;

	return html("div", { class: "tiles" },
		...timed ? [tile("Cycles", formatCount(run.cycles), `${formatTime(run.cycles)} simulated`)] : [],
		tile("Instructions", formatCount(run.fetches),
			timed && fetches ? `${(Number(run.cycles) / fetches).toFixed(3)} cycles each` : ""),
		tile("Reads", formatCount(run.reads), `${formatShare(run.reads, fetches + data)} of accesses`),
		tile("Writes", formatCount(run.writes), `${formatShare(run.writes, fetches + data)} of accesses`),
		...missTile("I-cache misses", run.imisses, fetches),
		...missTile("D-cache misses", run.dmisses, data),
		...missTile("TLB misses", run.tlbmisses, fetches + data));
}

function cycleBreakdown() {
	const causes = rowsOf("causes")
		.map((row, i) => ({ name: String(row.cause), cycles: row.cycles, colour: seriesColour(i) }))
		.filter(cause => cause.cycles);
	const parts = causes.map(cause => withTooltip(
		html("div", { style: `flex: ${cause.cycles} 0 0; background: ${cause.colour}` }),
		() => ({ title: cause.name, lines: [["cycles", formatCount(cause.cycles)]] })));
	const legend = causes.map(cause => legendEntry(cause.colour, `${cause.name} `,
		html("strong", {}, formatShare(cause.cycles, run.cycles)), muted(` ${formatCount(cause.cycles)}`)));

	return causes.length ? [card("Where the cycles went", [], html("div", { class: "breakdown" }, ...parts),
		html("div", { class: "legend", id: "causes" }, ...legend))] : [];
}

/**
 * @param {string} title
 * @param {string} name of the table, and of the view that shows all of it
 * @param {string[]} columns a key, the metric to sort by, and others
 */
function leaders(title, name, columns) {
	const table = tables[name];

	return table ? [card(title, [html("a", { href: `#${name}` }, `All ${name}`)],
		html("div", { class: "scroll" }, new SortableTable(table, columns[1], columns, 6).element))] : [];
}

function summaryView() {
	const objectColumns = run.dmisses ? ["dmisses", "reads", "writes"] : ["reads", "writes"];

	return [totalsTiles(), ...cycleBreakdown(), ...heatCard("300px"),
		html("div", { class: "columns" },
			...leaders("Costliest functions", "functions",
				["function", "cycles", "fetches", "imisses", "dmisses"]),
			...leaders(run.dmisses ? "Objects that miss most" : "Objects that are read most", "objects",
				["object", ...objectColumns]))];
}
