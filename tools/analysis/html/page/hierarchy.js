/* The memory hierarchy: what reached each level in the scope, what missed, and the cycles lost. */
"use strict";

/** @typedef {Record<string, number>} Totals A metric that is lacking is 0. */

/**
 * @param {Row} machine
 * @param {string} cache "icache", "dcache" or "l2"
 */
function describeCache(machine, cache) {
	return machine[`${cache}_bytes`] ? `${formatBytes(machine[`${cache}_bytes`])}, ${machine[`${cache}_ways`]}-way, ` +
		`${machine[`${cache}_line`]}-byte lines` : "none";
}

/**
 * @param {string} title
 * @param {string} detail
 * @param {[string, number, number?][]} counts a label, a count, and what it is a share of
 * @param {Child[]} links
 */
function levelBox(title, detail, counts, ...links) {
	return html("div", { class: "level" }, html("h3", {}, title), muted(detail),
		...counts.map(([label, count, whole]) => {
			const line = html("div", { class: "count" }, html("span", {}, label), html("span", {},
				whole ? muted(`${formatShare(count || 0, whole, 2)}  `) : "",
				html("strong", {}, formatCount(count || 0))));

			if (whole)
				drawBar(line, (count || 0) / whole);
			return line;
		}), ...links);
}

/**
 * A count for each of these metrics that the run has at all.
 * @param {Totals} totals
 * @param {[string, string, number?][]} wanted a metric, its label, and what it is a share of
 * @returns {[string, number, number?][]}
 */
function countsIfAny(totals, ...wanted) {
	return wanted.filter(([metric]) => metricsOf("place_costs").includes(metric))
		.map(([metric, label, whole]) => [label, totals[metric], whole]);
}

/**
 * @param {string} metric
 * @param {string} view whose table has its name
 */
function leadersLink(metric, view) {
	return metricsOf("place_costs").includes(metric)
		? [link({ view, [`${view}.sort`]: `-${metric}` }, `Which ${view} miss`)] : [];
}

/** @param {Totals} totals */
function firstLevel(totals) {
	const { cycles, fetches } = totals;
	const data = (totals.reads || 0) + (totals.writes || 0);

	return [
		levelBox("I-cache", describeCache(run, "icache"), [["fetches", fetches], ...countsIfAny(totals,
			["imisses", "misses", fetches], ["itlbmisses", "TLB misses", fetches],
			["imiss", "cycles waiting for code", cycles], ["ibus", "cycles waiting for the bus", cycles])],
		...leadersLink("imisses", "functions")),
		levelBox("D-cache", describeCache(run, "dcache"), [["reads and writes", data], ...countsIfAny(totals,
			["dmisses", "misses", data], ["coherencemisses", "of them, by another core's write", data],
			["dtlbmisses", "TLB misses", data],
			["dmiss", "cycles waiting for data", cycles], ["dbus", "cycles waiting for the bus", cycles])],
		...leadersLink("dmisses", "objects")),
		levelBox("Store buffer", run.store_buffer_entries ? `${run.store_buffer_entries} entries` : "none",
			[["writes", totals.writes], ...countsIfAny(totals, ["store_buffer", "cycles waiting to write", cycles])]),
	];
}

/**
 * @param {Row} row of placeCosts
 * @param {number} cycles of the scope
 */
function regionBox(row, cycles) {
	const region = regions().find(each => each.region === row.region);
	const waits = sumOf(["imiss", "dmiss", "store_buffer", "device", "ibus", "dbus"], cause => row[cause]);

	return levelBox(String(row.region),
		region ? `${formatBytes(region.size)} ${region.kind}, ${describeDelays(region)}` : "no memory or device",
		[["accesses", Number(row.accesses)], ["cache refills", sumOf(["imisses", "dmisses"], metric => row[metric])],
			["cycles waiting for it", waits, cycles]]);
}

function hierarchyLevels() {
	const totals = totalsInScope("place_costs");
	const behind = `for ${formatBytes(run.hierarchy_size)} at ${formatAddress(run.hierarchy_base)}`;
	const levels = [
		[levelBox(hasCores() && !param("cpu") ? "Cores" : "Core", describeTiming(),
			[["cycles", totals.cycles], ["instructions", totals.fetches],
				["reads", totals.reads], ["writes", totals.writes]])],
		firstLevel(totals),
		run.l2_bytes ? [levelBox("L2 cache", `${describeCache(run, "l2")}, ${behind}`,
			[["misses", totals.l2misses], ["write-backs", totals.l2writebacks]],
			...leadersLink("l2misses", "functions"))] : [],
		run.sdram_banks ? [levelBox("SDRAM",
			`${run.sdram_banks} banks, rows of ${formatBytes(run.sdram_row_bytes)}, ${behind}`,
			[["row misses", totals.rowmisses]], ...leadersLink("rowmisses", "functions"))] : [],
		placeCosts("region").rows.sort((a, b) => Number(b.accesses) - Number(a.accesses))
			.map(row => regionBox(row, totals.cycles)),
	];

	return levels.filter(boxes => boxes.length).map(boxes => html("div", { class: "levels" }, ...boxes));
}

/** Waiting for memory without a single miss means that the accesses went past the cache. */
function unusedCacheNotices() {
	return [["icache", "imiss", "imisses"], ["dcache", "dmiss", "dmisses"]]
		.filter(([cache, waits, misses]) =>
			run[`${cache}_bytes`] && !run[misses] && Number(run[waits]) >= Number(run.cycles) / 100)
		.map(([cache, waits]) => notice(`The ${CACHE_TITLES.get(cache)} never loaded a line, and waiting for memory ` +
			`instead took ${formatShare(run[waits], run.cycles)} of the run. Does the program turn it on?`));
}

function hierarchyView() {
	return tables.place_costs ? [
		...unusedCacheNotices(),
		card("Memory hierarchy", [], html("div", { id: "levels" }, live(hierarchyLevels)),
			wideningNotice("place_costs"),
			hint("A share is of the accesses to that cache, or of all cycles. ",
				"Accesses include those that a cache served.")),
		...costsCard("Costs by region", { id: "by-region", data: () => placeCosts("region"), sort: "-accesses" },
			{ cube: "place_costs", by: "region", legend: "" }),
	] : [];
}
