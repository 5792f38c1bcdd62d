/* The first view: the totals, what would save most, where the cycles went, and who spent most. */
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
 * The scope's. The run's own are exact even past 2^53.
 * @returns {Row}
 */
function summaryTotals() {
	return isNarrowed() && actors.length ? totalsInScope("function_costs") : run;
}

function totalsTiles() {
	const totals = summaryTotals();
	const [cycles, fetches, reads, writes] = ["cycles", "fetches", "reads", "writes"]
		.map(name => Number(totals[name] || 0));
	const accesses = fetches + reads + writes;
	/** @type {(label: string, metric: string, detail: string) => HTMLElement} */
	const countTile = (label, metric, detail) => tile(label, formatCount(totals[metric] || 0), detail);
	/** @type {(label: string, metric: string, of: number) => HTMLElement[]} */
	const missTile = (label, metric, of) =>
		run[metric] ? [countTile(label, metric, `${formatShare(totals[metric] || 0, of, 2)} miss rate`)] : [];

	return [html("div", { class: "tiles" },
		...run.cycles ? [countTile("Cycles", "cycles",
			hasCores() && !param("cpu") ? "of all cores" : `${formatTime(cycles)} simulated`)] : [],
		countTile("Instructions", "fetches", cycles && fetches ? `${(cycles / fetches).toFixed(3)} cycles each` : ""),
		countTile("Reads", "reads", `${formatShare(reads, accesses)} of accesses`),
		countTile("Writes", "writes", `${formatShare(writes, accesses)} of accesses`),
		...missTile("I-cache misses", "imisses", fetches),
		...missTile("D-cache misses", "dmisses", reads + writes),
		...missTile("Coherence misses", "coherencemisses", reads + writes),
		...missTile("TLB misses", "tlbmisses", accesses))];
}

function savingsCard() {
	const rows = rowsOf("savings");

	return !tables.savings ? [] : [card("What would save most", [wholeRunMark(), command("mprofiler --savings")],
		rows.length ? html("ol", { id: "savings" }, ...rows.map(row => html("li", {},
			html("strong", {}, formatCell(row.percent, "percent")), muted(`${formatCount(row.saving)} cycles`),
			html("span", {}, String(row.change)), command(String(row.command)))))
			: muted("No saving is predicted."),
		...tableNotes("savings"))];
}

/**
 * Each instruction takes one cycle of the cause "issue".
 * @param {Row} totals
 * @returns {BarPart[]}
 */
function causeParts(totals) {
	return CAUSES.map((cause, i) => {
		const value = Number(totals[cause === "issue" ? "fetches" : cause] || 0);
		const lines = [["cycles", formatCount(value)], ["share", formatShare(value, totals.cycles)]];

		return { label: cause, colour: seriesColour(i), value, describe: () => ({ title: cause, lines }) };
	}).filter(part => part.value);
}

function causesCard() {
	const chart = new Chart({
		id: "cycles", label: "Cycles by cause",
		picture: width => stackedBars([{ label: "", parts: causeParts(summaryTotals()) }], width),
		numbers: () => ({
			columns: [{ name: "cause", type: "text" },
				{ name: "cycles", type: "count", total: summaryTotals().cycles }],
			rows: causeParts(summaryTotals()).map(part => ({ cause: part.label, cycles: part.value })),
		}),
	});

	return !run.cycles ? [] : [chart.card("Where the cycles went", [], live(() => {
		const totals = summaryTotals();

		return [html("div", { class: "legend", id: "causes" }, ...causeParts(totals).map(part =>
			legendEntry(part.colour, `${part.label} `, html("strong", {}, formatShare(part.value, totals.cycles)),
				muted(` ${formatCount(part.value)}`))))];
	}))];
}

/**
 * @param {string} title
 * @param {string} view that shows all of the table
 * @param {string} cube
 * @param {() => TableData} data whose second column ranks the rows
 */
function leaderCard(title, view, cube, data) {
	return !tables[cube] ? [] : [card(title, [link({ view }, `All ${view}`)], live(() => {
		const found = data();

		return dataTable({ id: `top-${view}`, data: () => found, sort: `-${(found.columns[1] || {}).name}`, few: 6 });
	}), wideningNotice(cube))];
}

function leaderCards() {
	const objectColumns = run.dmisses ? ["cycles", "dmisses", "accesses"] : ["accesses", "reads", "writes"];

	return html("div", { class: "columns" },
		...leaderCard("Costliest functions", "functions", "function_costs",
			() => pickColumns(functionCosts(), ["function", "cycles", "imisses", "dmisses"])),
		...leaderCard(run.dmisses ? "Objects that are waited for most" : "Objects that are used most", "objects",
			"object_costs", () => pickColumns(objectCosts(), ["object", ...objectColumns])));
}

function summaryView() {
	return [...overflowNotices(), ...unusedCacheNotices(), live(totalsTiles),
		...actors.length ? [wideningNotice("function_costs")] : [],
		...sharingLeaders(), ...savingsCard(), ...causesCard(), ...heatCard(true), leaderCards()];
}
